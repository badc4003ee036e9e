"""The table grammar: `{| ... |}`, `<table>`, and tables that templates open or close."""

import re
from collections.abc import Iterator

from wikidump.wikitext.braces import Nodes
from wikidump.wikitext.nodes import GAP, Node, find_line_end, mask_nodes
from wikidump.wikitext.tags import pair_tags

TABLE_LINE = re.compile(
    r"""\n [ \t:]*+
    (?: (?P<opening> \{\| ) | (?P<closing> \|\}(?!\}) ) | (?P<row> \|[-+] ) | (?P<cell> [|!] ) )""",
    re.VERBOSE,
)
# Prose may start with `!` or `|` too. These match after that character.
CELL_SYNTAX = re.compile(
    rf"""[\w -]{{0,40}}+ = | [^\n]*? (?: \|\| | !! )    # an attribute, or a cell separator
    | [ {GAP}]*+ (?:\n|\Z) | [^\n]*+ \n \|             # an empty cell, or another line of cells""",
    re.VERBOSE,
)
CELL_BEFORE_CELL_OR_TEMPLATE = re.compile(rf"[^\n]*+ \n [|!{GAP}]", re.VERBOSE)
HTML_TABLE = re.compile(r"<[Tt](?i:able)(?:\s[^<>]*+)?>")


class Table(Node):
    """An outermost table."""


def find_tables(text: str, nodes: Nodes) -> list[Table]:
    """The tables in preprocessed `text`. Markup inside `nodes`, its outermost nodes, is ignored."""
    has_html_table = "<" in text and HTML_TABLE.search(text)
    if not (has_html_table or TABLE_LINE.search("\n" + text)):
        return []
    masked = mask_nodes(text, nodes)
    tables = [Table(start, end - 1) for start, end in _iter_wiki_tables("\n" + masked)]
    return [*tables, *_iter_html_tables(masked)] if has_html_table else tables


def _iter_wiki_tables(text: str) -> Iterator[tuple[int, int]]:
    """The span of each table, starting at the preceding newline."""
    start = depth = cells_end = 0
    lines = list(TABLE_LINE.finditer(text))
    for line in lines:
        kind = line.lastgroup
        if depth:
            depth += (kind == "opening") - (kind == "closing")
        elif kind == "cell":
            if line.start() == cells_end > 0 or _is_cell_of_template_table(line):
                cells_end = find_line_end(text, line.end())
                yield line.start(), cells_end
            continue
        else:  # a row or a closing mark continues a table that a template opened
            start, depth = line.start(), int(kind != "closing")
        if not depth:
            yield start, line.end()
    if depth:  # a template closes the table, or nothing does
        yield start, find_line_end(text, lines[-1].end())


def _is_cell_of_template_table(line: re.Match[str]) -> bool:
    """Whether a `!` or `|` line outside any table is a cell of one that a template opened."""
    text, position = line.string, line.end()
    if text.endswith(GAP, 0, line.start()) and CELL_BEFORE_CELL_OR_TEMPLATE.match(text, position):
        return True
    return bool(CELL_SYNTAX.match(text, position))


def _iter_html_tables(text: str) -> Iterator[Table]:
    closing_tags, end = pair_tags(text, "table"), 0
    for opening in HTML_TABLE.finditer(text):
        if opening.start() >= end:
            closing = closing_tags.get(opening.start())
            end = closing.end() if closing else find_line_end(text, opening.end())
            yield Table(opening.start(), end)
