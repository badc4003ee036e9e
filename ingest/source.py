"""One file to ingest, with what is known of it before it is read."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from ingest.inputs import Input
from wikidump.dumps.compression import COMPRESSION_RATIOS
from wikidump.dumps.detect import DumpFile
from wikidump.dumps.siteinfo import SiteInfo
from wikidump.dumps.xml_header import XmlHeader
from wikidump.options import IngestOptions
from wikidump.site.site import Site
from wikidump.store.manifest import describe_file
from wikidump.version import VERSION


@dataclass(frozen=True)
class Source:
    file: DumpFile
    wiki: str
    snapshot: str | None  # from --snapshot or the file's name; otherwise the plan decides
    options: IngestOptions
    sibling_dates: tuple[str, ...] = ()  # in the names of the wiki's files in its directory

    @property
    def name(self) -> str:
        return self.file.entry.name

    @property
    def uri(self) -> str:
        return self.file.entry.uri

    @property
    def content_bytes(self) -> int:
        """An estimate of the size after decompression."""
        return self.file.entry.size * COMPRESSION_RATIOS[self.file.split.compression]

    @cached_property
    def site(self) -> Site | None:
        header = self.file.format
        return header.create_site(self.wiki) if isinstance(header, XmlHeader | SiteInfo) else None

    @cached_property
    def input(self) -> Input:
        """The source's manifest record, without the statistics that conversion adds."""
        options: dict[str, object] = {"wiki": self.wiki}
        if self.file.table == "pages":
            options["namespaces"] = sorted(self.options.namespaces)
            options["partial"] = self.options.partial
        recipe = describe_file(self.file.entry)
        recipe |= {"options": options, "product_version": VERSION}
        key = hashlib.sha256(json.dumps([recipe, self.file.fingerprint]).encode()).hexdigest()[:12]
        return Input(
            **recipe, key=key, fingerprint=self.file.fingerprint, source_wiki=self.file.wiki
        )
