"""One wiki's settings: from its site-info file, its dump's header, or its name alone."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from wikidump.site import facts

MEDIA, MAIN, FILE, TEMPLATE, CATEGORY = -2, 0, 6, 10, 14
FIRST_CUSTOM_NAMESPACE = 100  # every wiki has the namespaces below this

CASE_SENSITIVE_WIKI = re.compile(r".*wiktionary|(?:jbo|pwn|szy|tay|tok)wiki")
WIKIMEDIA_URL = re.compile(
    r"(?:https?:)?//(?:[\w.-]+\.)?"
    r"(?:wik(?:ipedia|tionary|i(?:books|news|quote|source|versity|voyage|media|data))|mediawiki)"
    r"\.org(?:/|$)"
)
# What a link to another wiki looks like on a wiki that Wikimedia does not host.
COMMON_INTERWIKIS = frozenset(
    ["commons", "meta", "mw", "w", "wikibooks", "wikidata", "wikipedia", "wikt", "wiktionary"]
)


def normalize_prefix(prefix: str) -> str:
    """The form in which namespace names and interwiki prefixes are compared."""
    return prefix.replace(" ", "_").lower()


@dataclass(frozen=True)
class Site:
    """The settings in a dump. The properties complete them from the shipped data files."""

    wiki: str
    language: str
    base: str | None = None
    names: dict[int, str] = field(default_factory=dict)
    case_sensitive: tuple[int, ...] = ()
    # Only a site-info file has these. None means that no such file was read.
    aliases: dict[str, int] | None = None
    words: dict[str, list[str]] | None = None
    prefixes: list[str] | None = None

    @classmethod
    def from_wiki_name(cls, wiki: str) -> Site:
        """The settings inferred from a database name such as `frwiki`."""
        sensitive = (MAIN, TEMPLATE, CATEGORY) if CASE_SENSITIVE_WIKI.fullmatch(wiki) else ()
        return cls(wiki, facts.get_content_language(wiki), case_sensitive=sensitive)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Site:
        """The reverse of `dataclasses.asdict` and a round trip through JSON."""
        names = {int(number): name for number, name in stored["names"].items()}
        return replace(cls(**stored), names=names, case_sensitive=tuple(stored["case_sensitive"]))

    @cached_property
    def namespaces(self) -> dict[str, int]:
        """Every namespace name and alias, by its `normalize_prefix`."""
        known = self.aliases
        if known is None:
            current = facts.get_namespace_names(self.language, self.wiki).items()
            # An old dump may predate a namespace, and have articles under that prefix.
            known = {
                name: number
                for name, number in current
                if number < FIRST_CUSTOM_NAMESPACE or number in self.names or not self.names
            }
        pairs = [*known.items(), *((name, number) for number, name in self.names.items())]
        return {normalize_prefix(name): number for name, number in pairs if name}

    @cached_property
    def namespace_prefixes(self) -> dict[int, str]:
        """Each namespace's local name if the dump declares one, or else its canonical name."""
        # A later entry overrides an earlier one, and English lists the canonical names last.
        aliases = [*self.namespaces.items(), *facts.get_namespace_names("en", "").items()]
        names = [*((number, name) for name, number in aliases), *self.names.items()]
        return {number: name.replace(" ", "_") for number, name in names if name}

    @cached_property
    def interwikis(self) -> frozenset[str]:
        if self.prefixes is not None:
            return frozenset(map(normalize_prefix, self.prefixes))
        if self.base is None or WIKIMEDIA_URL.match(self.base):
            return frozenset(map(normalize_prefix, facts.get_interwiki_prefixes()))
        return facts.get_language_prefixes() | COMMON_INTERWIKIS

    @cached_property
    def magic_words(self) -> dict[str, tuple[str, ...]]:
        local = {name: tuple(words) for name, words in (self.words or {}).items()}
        return {**facts.get_magic_words(self.language), **local}

    def get_page_url(self, title: str) -> str | None:
        """The URL of the page with this normalized title, or None if `base` is unknown."""
        directory = re.match(
            r"https?://[^/]+/(?:wiki/|.*index\.php(?:/|\?title=))?", self.base or ""
        )
        return directory[0] + quote(title, safe=":/,()") if directory else None
