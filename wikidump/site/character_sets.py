"""`re` matches `[a-z]` twice as fast as `[^A-Z]`, but patterns are clearer with the latter."""

import re
import sys
from functools import cache

NEGATED_SET = re.compile(r"\[\^ (?: \\. | [^\\\]] ){2,} \]", re.VERBOSE)
MAX_EXCLUDED = 0xFFFF


def compile_scanner(pattern: str) -> re.Pattern[str]:
    """Compile a verbose pattern, with each `[^...]` rewritten as the ranges that it matches.

    Each set takes milliseconds to compile, so this is for patterns that scan most of a page.
    No set may exclude a character above MAX_EXCLUDED, as `\\w` and `\\d` do.
    """
    return re.compile(NEGATED_SET.sub(lambda match: _invert_set(match[0]), pattern), re.VERBOSE)


@cache
def _invert_set(negated_set: str) -> str:
    runs = re.finditer(negated_set + "+", _get_characters())
    ranges = "".join(rf"\u{run.start():04x}-\u{run.end() - 1:04x}" for run in runs)
    return rf"[{ranges}\U{MAX_EXCLUDED + 1:08x}-\U{sys.maxunicode:08x}]"


@cache
def _get_characters() -> str:
    return "".join(map(chr, range(MAX_EXCLUDED + 1)))
