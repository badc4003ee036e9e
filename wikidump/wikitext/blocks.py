"""The block grammar: list items, preformatted lines and horizontal rules. See also `tables`."""

import re
from collections.abc import Iterator
from itertools import repeat

from wikidump.wikitext.nodes import GAP, PREFIX_END

BLOCK_PREFIX = re.compile(
    rf"""\n ( {GAP}*+ [*\#:;\ ] [*\#:;\ {GAP}]*+   # list markers, or a preformatted line's space
            | ----++ )                             # a horizontal rule""",
    re.VERBOSE,
)


def mark_blocks(text: str) -> str:
    """Mark each line's prefix, so that removing inline markup cannot create one: `''#1''`."""
    pieces = BLOCK_PREFIX.split("\n" + text)
    pieces[1::2] = [f"\n{prefix}{PREFIX_END}" for prefix in pieces[1::2]]
    return "".join(pieces)


def iter_lines(text: str) -> Iterator[tuple[str, str, str]]:
    """The prefix, PREFIX_END and content of each marked line. A paragraph line has only content."""
    return map(str.rpartition, text.split("\n"), repeat(PREFIX_END), strict=False)
