"""Headings such as References and See also, whose links are not what an article is about."""

from functools import cache

from wikidump.site.data import read_record
from wikidump.site.facts import get_language_codes

# These wikis write their appendices in Chinese, in either script.
SHARED_LISTS = {"gan": "zh", "wuu": "zh"}


@cache
def get_appendix_headings(language: str) -> frozenset[str]:
    """The headings as editors write them, with spaces. Empty for a language that is not listed."""
    codes = [SHARED_LISTS.get(code, code) for code in get_language_codes(language)]
    return frozenset(read_record("appendices.tsv", *codes) or ())
