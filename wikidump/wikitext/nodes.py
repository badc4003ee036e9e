"""What the phases of the parser exchange: nodes, and markers in the text."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

# Control characters that one phase leaves for a later one. XML cannot contain any of them.
GAP = "\x01"  # replaces markup that is masked, or that displays no text
BREAK = "\x02"  # ends a line, but not its paragraph
PREFIX_END = "\x03"  # follows a line's block markup, such as list markers
LINK_START, LABEL_START, LABEL_END = "\x04", "\x05", "\x06"
GALLERY_MARKER = "\x1f"  # precedes a file name whose namespace prefix is optional
MARKERS = (GAP, BREAK, PREFIX_END, LINK_START, LABEL_START, LABEL_END, GALLERY_MARKER)


class Node(Struct, gc=False):  # constructed several times as fast as a NamedTuple
    """A span of preprocessed text. `end` is exclusive."""

    start: int
    end: int


class ParentNode(Node):
    children: Sequence[ParentNode]


def replace_markers(text: str) -> str:
    """Replace each of MARKERS in input text with U+FFFD."""
    for marker in MARKERS:
        text = text.replace(marker, "\ufffd")
    return text


def find_line_end(text: str, position: int, end: int | None = None) -> int:
    """The offset of the first newline in `text[position:end]`, or else the end of that range."""
    offset = text.find("\n", position, end)
    return offset if offset >= 0 else end or len(text)


def mask_nodes(text: str, nodes: Iterable[Node], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with GAP for each character of `nodes`, which are ordered and disjoint."""
    pieces: list[str] = []
    for node in nodes:
        pieces += text[start : node.start], GAP * (node.end - node.start)
        start = node.end
    pieces.append(text[start:end])
    return "".join(pieces)
