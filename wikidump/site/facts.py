"""Settings that a dump's XML lacks: aliases, magic words, link trails and interwiki prefixes.

scripts/generate_wiki_facts.py writes the files that are read here.
"""

import re
from functools import cache
from typing import Any

from wikidump.site.data import read_record

LANGUAGE_EDITION = re.compile(
    r"""(?P<subdomain> [a-z_]+ )
        (?P<family> wiki | wiktionary | wiki (?: books|news|quote|source|versity|voyage ) )""",
    re.VERBOSE,
)


def get_namespace_names(language: str, wiki: str) -> dict[str, int]:
    """The names and aliases that reach a namespace on this wiki today, written with spaces.

    An old dump may predate a namespace: keep only the ids that its XML declares.
    """
    if listed := _load_wiki_facts(wiki).get("namespaces"):
        return dict(listed)
    names: dict[str, int] = dict(_load_language_facts(language).get("namespaces", {}))
    if wiki.endswith("wiki") and _get_subdomain(wiki):
        names |= _load_common_facts("wikipedia_namespaces")
    # MediaWiki tries the canonical names first, so they take precedence.
    names |= _load_language_facts("en")["namespaces"]
    return names


def get_content_language(wiki: str) -> str:
    """The content language of a database name, as xml:lang has it. English if unknown."""
    return _load_wiki_facts(wiki).get("language") or _get_subdomain(wiki) or "en"


def get_magic_words(language: str) -> dict[str, tuple[str, ...]]:
    """Aliases by MediaWiki's id, local ones first. `$1` marks an image option's value."""
    local = _load_language_facts(language).get("magic_words", {})
    return {
        word: (*local.get(word, ()), *english)
        for word, english in _load_language_facts("en")["magic_words"].items()
    }


def get_month_names(language: str) -> list[list[str]]:
    """For each month from January, its forms in MediaWiki's interface. Empty if untranslated."""
    return [list(forms) for forms in _load_language_facts(language).get("months", ())]


def get_native_digits(language: str) -> str:
    """The digits from 0 to 9 that MediaWiki uses in this language. Empty if they are ASCII."""
    return str(_load_language_facts(language).get("digits", ""))


def get_link_affixes(language: str) -> tuple[str, str]:
    """Patterns for the letters before and after a link that belong to its label: `[[cat]]s`.

    The first pattern is empty in languages that have no link prefix.
    """
    facts = _load_language_facts("en") | _load_language_facts(language)
    return facts.get("link_prefix", ""), facts["link_trail"]


@cache
def get_interwiki_prefixes() -> frozenset[str]:
    """Every prefix that leads to another site, languages included, in lower case."""
    return get_language_prefixes().union(_load_common_facts("site_prefixes"))


@cache
def get_language_prefixes() -> frozenset[str]:
    """The prefixes that make an interlanguage link unless a colon precedes them."""
    return frozenset(_load_common_facts("language_prefixes"))


def get_local_prefixes(wiki: str) -> frozenset[str]:
    """The prefixes that refer to the wiki itself. `w:` does so on enwiki alone."""
    if listed := _load_wiki_facts(wiki).get("own_prefixes"):
        return frozenset(listed)
    subdomain = _get_subdomain(wiki)
    return frozenset([subdomain] if subdomain else [])


def get_language_codes(language: str) -> list[str]:
    """MediaWiki's code for a BCP 47 tag or subdomain, then its shorter forms: sr-ec, sr."""
    tag = language.lower().replace("_", "-")
    renamed = _load_common_facts("language_codes")
    parts = renamed.get(tag, tag).split("-")
    shortened = ("-".join(parts[:length]) for length in range(len(parts), 0, -1))
    return [renamed.get(code, code) for code in shortened]


def _get_subdomain(wiki: str) -> str | None:
    edition = LANGUAGE_EDITION.fullmatch(wiki)
    subdomain = edition["subdomain"].replace("_", "-") if edition else None
    return subdomain if subdomain in get_language_prefixes() else None


@cache
def _load_language_facts(language: str) -> dict[str, Any]:
    return read_record("languages.tsv", *get_language_codes(language)) or {}


@cache
def _load_wiki_facts(wiki: str) -> dict[str, Any]:
    return read_record("wikis.tsv", wiki) or {}


@cache
def _load_common_facts(key: str) -> Any:
    return read_record("common.tsv", key)
