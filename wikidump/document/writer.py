"""The output buffer of renderers. It cleans text as it is appended, so its offsets are final."""

import re
from io import StringIO
from typing import NamedTuple

from wikidump.site.entities import decode_entities
from wikidump.wikitext.nodes import BREAK, GAP, LABEL_END, LABEL_START, LINK_START

LINE_BREAK, PARAGRAPH_BREAK = "\n", "\n\n"
SEPARATORS = " ,;:、，；：،"
CLOSING_BRACKETS = dict(zip('([（［「『【《〈«“„"', ')]）］」』】》〉»”“"', strict=True))
OPENERS = "\n([（［「『【《〈«"  # no separator follows these
TERMINATOR = re.compile(
    r"[)\]）］」』】》〉»。!?！？] | \.(?![^\W_])", re.VERBOSE
)  # nor precedes this
SPACE_RUN = re.compile("   *")  # `re` skips to the two spaces, but would stop at each one of "  +"
LINK_MARKER = re.compile(f"({LINK_START}[^{LABEL_START}]*+{LABEL_START}?|{LABEL_END})")
# Limits on the cleanup around one gap, which keep its time constant.
MAX_SEPARATOR_LENGTH, MAX_BRACKET_PAIRS = 16, 3


class LinkSpan(NamedTuple):
    start: int  # `text[start:end]` is the link's label
    end: int
    target: str


class TextWriter:
    """Decodes entities, collapses whitespace, and repairs the punctuation around each GAP.

    `Ann (<GAP>; born 1900)` becomes `Ann (born 1900)`. Other punctuation stays as written.
    """

    def __init__(self) -> None:
        self.offset = 0  # the length of the text so far, excluding a pending break
        self.links: list[LinkSpan] = []
        self._buffer = StringIO()
        self._last_character = "\n"
        self._pending_break = LINE_BREAK  # appended before the next text, except at offset 0
        self._gap: str | None = None  # the separators that follow an open gap
        self._open_link: tuple[int, str] | None = None  # its start and target

    def write(self, text: str) -> None:
        """`text` may contain character references, link markers, GAP and BREAK."""
        text = decode_entities(text).replace("\xa0", " ").replace("\t", " ").replace("\r", "")
        for index, line in enumerate(SPACE_RUN.sub(" ", text).split(BREAK)):
            if index:
                self._write_break(LINE_BREAK)
            *pieces, last_piece = line.split(GAP)
            for piece in pieces:
                self._write_lines(piece)
                self._gap = self._gap or ""
            self._write_lines(last_piece)

    def finish(self) -> str:
        """The text. A pending break is discarded."""
        self._write_break(LINE_BREAK)
        return self._buffer.getvalue().rstrip()

    def _write_lines(self, text: str) -> None:
        """Newlines at either end become pending breaks, which merge with adjacent ones."""
        if self._gap is not None:
            text = self._close_gap(text)
        if text.startswith(LINE_BREAK):
            self._write_break(PARAGRAPH_BREAK if text.startswith(PARAGRAPH_BREAK) else LINE_BREAK)
        words = text.rstrip(LINE_BREAK)
        has_links = LINK_START in words or LABEL_END in words
        for piece in LINK_MARKER.split(words) if has_links else [words]:
            if piece.startswith(LINK_START):
                self._open_link = self.offset, piece[1:-1]
            elif piece == LABEL_END:
                self._close_link()
            else:
                self._append(piece)
        if text.endswith(LINE_BREAK):
            self._write_break(PARAGRAPH_BREAK if text.endswith(PARAGRAPH_BREAK) else LINE_BREAK)

    def _write_break(self, separator: str) -> None:
        if self._gap is not None:
            self._close_gap(LINE_BREAK)
        if self._last_character == " ":
            self._pop(" ", 1)
        self._pending_break = max(self._pending_break, separator, key=len)
        self._last_character = "\n"

    def _append(self, text: str) -> None:
        text = text.lstrip() if self._pending_break else text
        if self._last_character == " ":
            text = text.removeprefix(" ")
        if text:
            self.offset += self._buffer.write(self._pending_break + text if self.offset else text)
            self._pending_break, self._last_character = "", text[-1]

    def _close_link(self) -> None:
        if self._open_link:
            (start, target), self._open_link = self._open_link, None
            label = self._read_from(start).lstrip()
            if label:
                start = self.offset - len(label)
                self.links.append(LinkSpan(start, start + len(label.rstrip()), target))

    def _close_gap(self, text: str) -> str:
        """Repair the text around the gap, and return what remains of `text`, which follows it.

        The gap stays open if `text` has only separators and brackets that the gap emptied.
        """
        for pair_count in range(MAX_BRACKET_PAIRS + 1):
            rest = text.lstrip(SEPARATORS)
            after = (self._gap or "")[:MAX_SEPARATOR_LENGTH] + text[: len(text) - len(rest)]
            if not rest:
                self._gap = after
                return ""
            before = self._pop(SEPARATORS, MAX_SEPARATOR_LENGTH)
            previous = self._last_character
            is_pair = pair_count < MAX_BRACKET_PAIRS and CLOSING_BRACKETS.get(previous) == rest[0]
            if not (is_pair and self._pop(previous, 1)):
                break
            self._gap, text = "", rest[1:]
        self._gap = None
        if TERMINATOR.match(rest):
            return rest[1:] if rest[0] in ".。" and previous in (rest[0], "\n") else rest
        separator = _merge_separators(previous, before, after)
        self._append(separator.rstrip(" ,、，") if rest[0] == LINE_BREAK else separator)
        return rest

    def _pop(self, characters: str, max_length: int) -> str:
        """Remove and return the trailing run of `characters`, but no part of a recorded link."""
        if self._last_character not in characters:
            return ""
        min_offset = max(self.offset - max_length, self.links[-1].end if self.links else 0)
        tail = self._read_from(min_offset)
        offset = min_offset + len(tail.rstrip(characters))
        self._last_character = self._read_from(offset - 1)[0] if offset else "\n"
        self.offset = self._buffer.seek(self._buffer.truncate(offset))
        return tail[offset - min_offset :]

    def _read_from(self, offset: int) -> str:
        self._buffer.seek(min(offset, self.offset))
        return self._buffer.read()


def _merge_separators(previous: str, before: str, after: str) -> str:
    """One separator for the runs around a gap: the later, unless `previous` ends a sentence."""
    if previous in OPENERS:
        return ""
    left, right = before.strip()[:1], after.strip()[:1]
    if right and not (previous in "。！？" or (previous == "." and before and not left)):
        return " " * (not before and after[0] == " ") + right + " " * after.endswith(" ")
    if left:
        return " " * (before[0] == " ") + left + " " * (before[-1] == " " or " " in after)
    return " " if before or after else ""
