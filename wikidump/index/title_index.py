"""A wiki's titles with their page ids, redirect targets and QIDs.

A task hash-joins its link targets against the index, so links are never shuffled, and memory does
not grow with the wiki. `find_rows` is the only lookup that depends on the storage format.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from wikidump.store import parquet

TITLE_INDEX = pa.schema(
    [
        ("page_id", pa.int64()),  # null for a title that only Wikidata's sitelinks list
        ("name", pa.string()),  # the title, after `namespace|` outside the main namespace
        ("is_redirect", pa.bool_()),
        ("redirect_name", pa.string()),  # null if the target is on another wiki
        ("redirect_title", pa.string()),  # the target with its prefix, as in the dump
        ("qid", pa.string()),
        ("normalized_name", pa.string()),  # in one script; null without a script normalizer
    ]
)


@dataclass(frozen=True)
class TitleIndex:
    files: tuple[str, ...] = ()
    normalize_script: Callable[[str], str] | None = None
    has_qids: bool = False  # if false, the index behaves as if it was built without QIDs

    def find_rows(self, key: str, values: pa.Array, columns: Sequence[str]) -> pa.Table:
        """The rows whose `key` is in `values`, with `page_id`, `qid` and `columns`."""
        rows = parquet.read_matching_rows(self.files, key, values, ["page_id", "qid", *columns])
        if self.has_qids:
            return rows
        rows = rows.filter(pc.field("page_id").is_valid()).drop_columns("qid")
        return rows.append_column("qid", pa.nulls(len(rows), pa.string()))

    def find_qids(self, page_ids: pa.Array) -> dict[int, str]:
        if not self.has_qids:
            return {}
        rows = self.find_rows("page_id", page_ids, [])
        return dict(zip(rows["page_id"].to_pylist(), rows["qid"].to_pylist(), strict=True))

    def list_redirects(self, namespace: int) -> dict[str, str]:
        """The redirects within `namespace`, from title to target title."""
        prefix, redirects = f"{namespace}|", {}
        source, target = (pc.starts_with(pc.field(c), prefix) for c in ("name", "redirect_name"))
        for rows in parquet.scan_files(self.files, ["name", "redirect_name"]):
            for name, end in zip(*rows.filter(source & target).to_pydict().values(), strict=True):
                redirects[name.removeprefix(prefix)] = end.removeprefix(prefix)
        return redirects

    def resolve(self, targets: pa.Array) -> pa.Table:
        """One row for each of `targets`: `target`, and the `name`, `page_id` and `qid` it leads to.

        MediaWiki follows one redirect. `page_id` is null for a red link, a broken redirect and a
        double redirect. `name` is null too for a redirect to another wiki.
        """
        direct = self._find_pages(targets)
        is_redirect = direct["is_redirect"].fill_null(False)
        names = pc.if_else(
            is_redirect, direct["redirect_name"], pc.coalesce(direct["name"], targets)
        )
        indirect = self.find_rows("name", names.filter(is_redirect).unique(), ["is_redirect"])
        indirect = parquet.align_rows(indirect.filter(~pc.field("is_redirect")), "name", names)
        page = {c: pc.if_else(is_redirect, indirect[c], direct[c]) for c in ("page_id", "qid")}
        return pa.table({"target": targets, "name": names, **page})

    def _find_pages(self, names: pa.Array) -> pa.Table:
        """One row for each name. A wiki that converts scripts falls back to the other spellings."""
        columns = ["name", "is_redirect", "redirect_name"]
        exact = parquet.align_rows(self.find_rows("name", names, columns), "name", names)
        if not self.normalize_script:
            return exact
        is_found = exact["name"].is_valid()
        missing = pc.if_else(is_found, None, names).to_pylist()
        keys = pa.array([name and self.normalize_script(name) for name in missing], pa.string())
        variants = self.find_rows("normalized_name", keys.unique(), columns).sort_by("name")
        variants = parquet.align_rows(variants, "normalized_name", keys)
        return pa.table(
            {c: pc.if_else(is_found, exact[c], variants[c]) for c in exact.column_names}
        )


def join_names(namespaces: pa.ChunkedArray, titles: pa.ChunkedArray) -> pa.Array:
    prefixed = pc.binary_join_element_wise(namespaces.cast("string"), titles, "|")
    return pc.if_else(pc.equal(namespaces, 0), titles, prefixed).combine_chunks()


def split_names(names: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """The inverse of `join_names`."""
    parts = pc.extract_regex(names, r"^(?:(?P<namespace>-?\d+)\|)?(?P<title>.*)$")
    namespaces, titles = (pc.struct_field(parts, field) for field in ("namespace", "title"))
    return pc.if_else(pc.equal(namespaces, ""), "0", namespaces).cast("int32"), titles
