"""The external link grammar: bare URLs, and `[URL label]`."""

import re

from wikidump.site.character_sets import compile_scanner
from wikidump.site.entities import decode_entities
from wikidump.site.titles import URL_SCHEME
from wikidump.wikitext.nodes import LINK_START

# The label may contain single brackets that pair up. Wikilinks have been replaced before.
BRACKETED_URL = re.compile(
    rf"""\[ (?i:{URL_SCHEME.pattern}) [^\s\[\]<>"{LINK_START}]++ [^\S\n]*+
    (?P<label> (?: [^\[\]\n]++ | \[ [^\[\]\n]*+ \] )*+ ) \]""",
    re.VERBOSE,
)
# Searching for the slashes and looking back is several times as fast as searching for a scheme.
URL_AFTER_SCHEME = compile_scanner(
    r"""// (?: (?<=(https:)//) | (?<=(http:)//) | ) [^\s\[\]<>"|{}]++"""
)
PRECEDING_SCHEME = re.compile(r"(?: (?<![A-Za-z0-9]) [A-Za-z]++: | (?<=\[) ) $", re.VERBOSE)
MAX_SCHEME_LENGTH = len("[worldwind:")
URL_TERMINATOR = re.compile(r"'' | &[lg]t; | &nbsp;", re.VERBOSE)


def find_urls(text: str) -> list[str]:
    """The URLs with `//` in preprocessed `text`, including those in templates and references."""
    urls = []
    for match in URL_AFTER_SCHEME.finditer(text):
        start, url = match.start(), match[0]
        scheme = match[match.lastindex] if match.lastindex else _find_scheme(text, start)
        if scheme is None:
            continue
        if "&" in url or "'" in url:
            url = decode_entities(URL_TERMINATOR.split(url, 1)[0])
        # The punctuation after a bare URL belongs to the sentence.
        if url[-1] in ",;.:!?)" and not text.endswith("[" + scheme, 0, start):
            url = url.rstrip(",;.:!?" if "(" in url else ",;.:!?)")
        if url != "//":
            urls.append(scheme + url)
    return urls


def _find_scheme(text: str, end: int) -> str | None:
    """The valid scheme that ends at `end`. It is empty in the protocol-relative `[//host]`."""
    scheme = PRECEDING_SCHEME.search(text, max(end - MAX_SCHEME_LENGTH, 0), end)
    return scheme[0] if scheme and URL_SCHEME.match(scheme[0] + "//") else None
