"""The site-info JSON: a response of MediaWiki's API, in either of its two format versions."""

import json
from typing import Any

from wikidump.dumps.compression import FileSplit
from wikidump.errors import make_corruption_error
from wikidump.site.site import Site

MAX_BYTES = 32 << 20  # real ones have under 1 MB


class SiteInfo:
    def __init__(self, split: FileSplit) -> None:
        self._uri = split.uri
        content = b""
        for offset, data in split.read_chunks():
            content += data
            if len(content) > MAX_BYTES:
                problem = f"it exceeds the limit of {MAX_BYTES >> 20} MB for site info"
                raise make_corruption_error(split.uri, offset, problem)
        try:
            self._query: dict[str, Any] = json.loads(content)["query"]
            self._general: dict[str, Any] = dict(self._query.get("general", {}))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            problem = f"this is not site-info JSON ({error})"
            raise split.make_content_error(getattr(error, "pos", 0), problem) from error
        self.dbname: str | None = self._general.get("wikiid")
        self.base_url: str | None = self._general.get("base")

    def create_site(self, wiki: str) -> Site:
        try:
            return self._build_site(wiki)
        except (KeyError, TypeError, AttributeError) as error:
            problem = f"this site info is incomplete ({error})"
            raise make_corruption_error(self._uri, 0, problem) from error

    def _build_site(self, wiki: str) -> Site:
        query = self._query
        namespaces = query["namespaces"].values()
        aliases = None
        if "namespacealiases" in query:
            aliases = {ns["canonical"]: ns["id"] for ns in namespaces if "canonical" in ns}
            aliases |= {a.get("alias") or a["*"]: a["id"] for a in query["namespacealiases"]}
        magic_words = {word["name"]: word["aliases"] for word in query.get("magicwords", ())}
        return Site(
            wiki,
            self._general.get("lang") or Site.from_wiki_name(wiki).language,
            self.base_url,
            {ns["id"]: ns.get("name", ns.get("*", "")) for ns in namespaces},
            tuple(ns["id"] for ns in namespaces if ns.get("case") == "case-sensitive"),
            aliases,
            magic_words or None,
            [entry["prefix"] for entry in query.get("interwikimap", ())] or None,
        )
