"""INSERT statements rewritten in place as CSV, for Arrow's CSV reader.

NumPy finds the quotes and parentheses without holding the GIL, so threads run in parallel.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

type Bytes = NDArray[np.uint8]
type Indices = NDArray[np.intp]

LINE_FEED, SPACE, QUOTE, OPEN, CLOSE, COMMA, SEMICOLON, BACKSLASH = b"\n '(),;\\"
UNESCAPED_BYTES = np.frombuffer(bytes.maketrans(b"rZtb", b"\r\x1a\t\b"), np.uint8)
STRING = rb"'(?>[^'\\\n]++|\\.)*+'"
# Forms that Wikimedia's dumps do not use, and that only a pass over every string can tell apart.
ALTERNATE_SYNTAX = re.compile(
    rb"""
    (?P<unchanged> %s | ^--.* )
    | _binary[ ]                        # from MySQL's own client
    | 0x(?P<hex> (?>[0-9A-Fa-f]{2})*+ ) # from --hex-blob
    | (?P<end> \); )                    # another statement may follow on the same line
    """
    % STRING,
    re.VERBOSE | re.MULTILINE,
)


def compile_preamble(table: str, columns: list[str]) -> re.Pattern[bytes]:
    """Matches what may precede a line's first row. Anything else is an error: it may be a row."""
    names = ",[ ]?".join(f"`{re.escape(column)}`" for column in columns)
    pattern = rf"""
        (?> [ \t\r]++
          | (?:INSERT|REPLACE) (?:[ ]+IGNORE)? [ ]+INTO[ ]`{table}`[ ] (?:\({names}\)[ ])? VALUES
          | /\*.*?\*/ ;?
          | --(?!.*INTO[ ]`).*
          | (?i: (?:UN)?LOCK[ ]TABLES | SET[ ] | COMMIT ) [^;\n]*+ ;
        )*+"""
    return re.compile(pattern.encode(), re.VERBOSE)


def convert_to_csv(
    lines: bytes, preamble: re.Pattern[bytes], is_normalized: bool = False
) -> tuple[Bytes, int]:
    """Returns the CSV and its row count. Raises ValueError if `lines` is corrupt."""
    if (nul_index := lines.find(b"\0")) >= 0:
        raise _make_syntax_error("there is a zero byte", lines, nul_index)
    text = np.frombuffer(bytearray().join([lines, b"\n\n"]), np.uint8)
    _mask_preambles(text, lines, preamble)
    escapes = _find_escapes(text)
    escaped = text[escapes + 1]
    text[escapes + 1] = np.where(escaped == LINE_FEED, LINE_FEED, BACKSLASH)

    delimiters = np.flatnonzero((text - QUOTE <= CLOSE - QUOTE) | (text == LINE_FEED))
    characters = text[delimiters]
    is_quote, is_line_end = characters == QUOTE, characters == LINE_FEED
    in_string = np.logical_xor.accumulate(is_quote)
    if (unclosed := delimiters[in_string & is_line_end]).size:
        raise _make_syntax_error("a string is not closed on its line", lines, int(unclosed[0]))
    parentheses = delimiters.compress(~(in_string | is_quote | is_line_end))
    string_starts = delimiters.compress(in_string & is_quote)
    if not is_normalized and _has_alternate_syntax(text, string_starts, parentheses):
        normalized = ALTERNATE_SYNTAX.sub(_normalize_token, lines)
        return convert_to_csv(normalized, preamble, is_normalized=True)
    _mask_parentheses(text, lines, parentheses)

    text[escapes + 1] = UNESCAPED_BYTES[escaped]
    # Arrow's fast path can misread a zero byte. Until `restore_escapes`, a line feed replaces
    # the backslash of \0, and so also for that of \n.
    text[escapes[(escaped == ord("0")) | (escaped == ord("n"))]] = LINE_FEED
    return text, len(parentheses) // 2


def restore_escapes(column: pa.Array) -> pa.Array:
    """Decodes the two escapes that `convert_to_csv` deferred, in a binary column."""
    if LINE_FEED not in np.frombuffer(column.buffers()[2], np.uint8):
        return column
    return pc.replace_substring(pc.replace_substring(column, b"\n0", b"\0"), b"\nn", b"\n")


def _mask_preambles(text: Bytes, lines: bytes, preamble: re.Pattern[bytes]) -> None:
    starts = np.append(0, np.flatnonzero(text[: len(lines)] == LINE_FEED) + 1)
    for start in starts[text[starts] != OPEN].tolist():
        match = preamble.match(lines, start)
        end = match.end() if match else start
        text[start:end] = LINE_FEED
        if text[end] not in (OPEN, LINE_FEED):
            raise _make_syntax_error("a line is not part of this table's dump", lines, end)


def _find_escapes(text: Bytes) -> Indices:
    """Finds the backslashes that start an escape: the first, third and so on of each run."""
    indices = np.flatnonzero(text == BACKSLASH)
    run_starts = np.maximum.accumulate(np.where(np.diff(indices, prepend=-2) > 1, indices, 0))
    return indices.compress((indices - run_starts) % 2 == 0)


def _has_alternate_syntax(text: Bytes, string_starts: Indices, parentheses: Indices) -> bool:
    before_hex = text[np.flatnonzero((text[1:-1] == ord("0")) & (text[2:] == ord("x")))]
    statement_ends = parentheses[text[parentheses + 1] == SEMICOLON]
    return bool(
        (text[string_starts - 1] == SPACE).any()
        or ((before_hex == COMMA) | (before_hex == OPEN)).any()
        or (text[statement_ends + 2] >= SPACE).any()
    )


def _normalize_token(token: re.Match[bytes]) -> bytes:
    if token["hex"] is None:
        return b");\n" if token["end"] else token["unchanged"] or b""
    value = bytes.fromhex(token["hex"].decode())
    for byte, escape in (b"\\", b"\\\\"), (b"'", b"\\'"), (b"\n", b"\\n"), (b"\0", b"\\0"):
        value = value.replace(byte, escape)
    return b"'%s'" % value


def _mask_parentheses(text: Bytes, lines: bytes, parentheses: Indices) -> None:
    opening, closing = parentheses[::2], parentheses[1::2]
    after = text[closing + 1]
    for mismatches in (
        opening[text[opening] != OPEN],
        closing[(text[closing] != CLOSE) | ((after != COMMA) & (after != SEMICOLON))],
        opening[len(closing) :],
    ):
        if mismatches.size:
            raise _make_syntax_error("a row's parentheses do not match", lines, mismatches[0])
    text[parentheses] = text[closing + 1] = LINE_FEED


def _make_syntax_error(problem: str, lines: bytes, index: int) -> ValueError:
    context = lines[max(0, index - 30) : index + 30].decode(errors="replace")
    return ValueError(f"{problem}, near {context!r}")
