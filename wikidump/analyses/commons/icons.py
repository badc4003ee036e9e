"""The rules that identify icons and placeholders: by name, and by use count."""

import math
from pathlib import Path

LARGE_WIKI_ARTICLES, LARGE_WIKI_USE_LIMIT, MIN_USE_LIMIT = 50_000, 15, 4


def read_icon_pattern() -> str:
    """A Java regex. A word ends where its letters do: `Map2.png` matches, `Maple.png` does not."""
    lines = Path(__file__).with_name("icon_words.txt").read_text().splitlines()
    words = "|".join(line.replace(" ", "[_-]+") for line in lines if not line.startswith("#"))
    return rf"(?i)(?<![\p{{L}}\p{{M}}])(?:{words})(?![\p{{L}}\p{{M}}])"


def compute_use_limit(article_count: int) -> int:
    """The maximum number of pages on which a wiki may use a file that is not an icon."""
    ratio = article_count / LARGE_WIKI_ARTICLES
    if ratio >= 1:
        return math.ceil(LARGE_WIKI_USE_LIMIT * (math.log10(ratio) + 1))
    return max(math.ceil(LARGE_WIKI_USE_LIMIT * article_count / LARGE_WIKI_ARTICLES), MIN_USE_LIMIT)
