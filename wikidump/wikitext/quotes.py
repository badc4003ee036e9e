"""The emphasis grammar: runs of apostrophes that toggle italic and bold text."""

import re

from wikidump.wikitext.nodes import find_line_end

QUOTE_RUN = re.compile("(''+)")
ITALIC_QUOTES, BOLD_QUOTES = re.compile("''"), re.compile("'''")  # faster than `str` methods


def remove_quotes(text: str) -> str:
    """Only a line with a bold run can contain literal apostrophes in its runs."""
    pieces: list[str] = []
    position = 0
    while bold := BOLD_QUOTES.search(text, position):
        start = max(position, text.rfind("\n", position, bold.start()))
        end = find_line_end(text, bold.end())
        pieces += ITALIC_QUOTES.sub("", text[position:start]), _remove_line_quotes(text[start:end])
        position = end
    return "".join(pieces) + ITALIC_QUOTES.sub("", text[position:])


def _remove_line_quotes(line: str) -> str:
    """A run of 2 toggles italic, 3 bold and 5 both. A run of 4, or over 5, has an apostrophe."""
    pieces = QUOTE_RUN.split(line)
    lengths = list(map(len, pieces[1::2]))
    pieces[1::2] = ["'" if length == 4 or length > 5 else "" for length in lengths]
    bold_indexes = [index for index, length in enumerate(lengths) if length in (3, 4)]
    # If italic and bold both remain open, one bold run is an apostrophe and an italic run.
    if (
        (len(lengths) - lengths.count(2)) % 2
        and (len(lengths) - len(bold_indexes)) % 2
        and bold_indexes
    ):
        index = min(bold_indexes, key=lambda index: _rank_apostrophe(pieces[2 * index]))
        pieces[2 * index + 1] = "'"
    return "".join(pieces)


def _rank_apostrophe(preceding_text: str) -> int:
    """MediaWiki prefers an apostrophe after a one-letter word, and least of all after a space."""
    return 2 if preceding_text[-1:] == " " else 0 if preceding_text[-2:-1] == " " else 1
