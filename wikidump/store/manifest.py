"""A partition's metadata: its files, its inputs and options, and the rows that were dropped."""

import json
import uuid
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from typing import Any

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.version import VERSION

FORMAT_VERSION = 1


@dataclass(kw_only=True)
class Manifest:
    table: str
    wiki: str
    snapshot: str
    # Files (see `describe_file`) and other partitions (see `to_input`).
    inputs: list[dict[str, Any]] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    rules: str | None = None
    rows_in: int = 0
    rows_out: int = 0
    rows_dropped: dict[str, int] = field(default_factory=dict)
    partial: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    file_sizes: dict[str, int] = field(default_factory=dict)  # not recorded before version 0.2
    format_version: int = FORMAT_VERSION
    product_version: str = VERSION
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def label(self) -> str:
        return f"`{self.table}` of {self.wiki} {self.snapshot}"

    def to_input(self) -> dict[str, Any]:
        return {"table": self.table, "wiki": self.wiki, "snapshot": self.snapshot, "id": self.id}

    def has_same_recipe(self, other: Manifest) -> bool:
        """Whether both were made from the same inputs, in the same way."""
        recipes = [(m.inputs, m.options, m.rules, m.product_version) for m in (self, other)]
        return json.dumps(recipes[0]) == json.dumps(recipes[1])

    def save(self, uri: str) -> None:
        storage.write_atomically(uri, json.dumps(asdict(self), indent=1).encode() + b"\n")

    @classmethod
    def load(cls, uri: str) -> Manifest:
        try:
            stored = json.loads(storage.read_bytes(uri))
            if stored["format_version"] > FORMAT_VERSION:
                raise WikidumpError(
                    f"{uri} was written by wikidump {stored['product_version']}, in a newer "
                    f"format than version {VERSION} reads. Upgrade wikidump."
                )
            stored.setdefault("file_sizes", {})
            return cls(**{declared.name: stored[declared.name] for declared in fields(cls)})
        except (ValueError, KeyError, TypeError) as error:
            raise WikidumpError(
                f"{uri} is not a readable manifest ({error}). Delete it and its "
                "partition's directory, and rerun the command that wrote them."
            ) from error


def describe_file(entry: storage.Entry) -> dict[str, Any]:
    return {"uri": entry.uri, "size": entry.size, "modified_ns": entry.modified_ns}
