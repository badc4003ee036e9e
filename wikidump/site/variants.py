"""One key for the spellings of a title, on wikis where a link may use either of two scripts.

Keys are for joining, not for display. Only scripts are folded: Chinese regional vocabulary
(軟體 and 软件), which MediaWiki also converts, keeps different keys.
"""

import re
from collections.abc import Callable
from functools import cache

from wikidump.site.facts import get_language_codes

# Љ, Њ and Џ are two Latin letters each, and an all-capital word raises both.
CAPITAL_DIGRAPH = re.compile(r"LJ | NJ | DŽ", re.VERBOSE)


def get_script_normalizer(language: str) -> Callable[[str], str] | None:
    """A function from a title to its key, or None if the language's scripts are not folded."""
    code = get_language_codes(language)[-1]
    if code in ("zh", "gan", "wuu"):
        return _to_simplified
    return _to_latin if code in ("sr", "sh") else None


def _to_simplified(title: str) -> str:
    # OpenCC converts by phrase, so only single characters give both spellings the same key.
    return "".join(map(_convert_chinese_character, title))


def _to_latin(title: str) -> str:
    latin = "".join(map(_convert_serbian_character, title))
    return CAPITAL_DIGRAPH.sub(lambda pair: pair[0].title(), latin)


@cache
def _load_chinese_converter() -> Callable[[str], str]:
    from opencc import OpenCC

    taiwan, hong_kong = OpenCC("tw2s"), OpenCC("hk2s")
    return lambda text: hong_kong.convert(taiwan.convert(text))


@cache
def _convert_chinese_character(character: str) -> str:
    # A simplified form may itself be traditional for another character: 麼, 么, 幺.
    seen = []
    while character not in seen:
        seen.append(character)
        character = _load_chinese_converter()(character) if character.isalpha() else character
    return min(seen[seen.index(character) :])


@cache
def _convert_serbian_character(character: str) -> str:
    from cyrtranslit import to_latin  # type: ignore[import-untyped]

    return str(to_latin(character, "sr"))
