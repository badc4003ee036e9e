"""Deciding whether stored partitions are up to date."""

from collections.abc import Sequence

from wikidump.store.manifest import Manifest
from wikidump.store.writer import Writer


def reuse_partitions(writer: Writer, planned: Sequence[Manifest]) -> list[Manifest] | None:
    """Return the stored partitions if all have the planned inputs and options, else None.

    Records in `writer` which partitions are unchanged and which will be replaced.
    """
    pairs = [(new, writer.find(new.table, new.wiki, new.snapshot)) for new in planned]
    current = [old for new, old in pairs if old and old.has_same_recipe(new)]
    if len(current) == len(planned) and not any(map(writer.find_damaged_files, current)):
        writer.unchanged.update(old.id for old in current)
        return current
    writer.replaced.update({new.id: old for new, old in pairs if old})
    return None
