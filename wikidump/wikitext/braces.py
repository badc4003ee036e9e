"""The brace grammar: templates and parameters, paired as by MediaWiki's preprocessor.

Extension tags and double square brackets are nodes too, because they hide pipes, equals signs and
closing braces from the enclosing template. Unclosed markup is text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from sys import maxsize

from wikidump.site.character_sets import compile_scanner
from wikidump.wikitext.nodes import ParentNode, mask_nodes
from wikidump.wikitext.tags import CONTAINER_TAGS, EXTENSION_TAGS, Element, build_tag_pattern

type Arguments = dict[str, str]
type Nodes = Sequence[ParentNode]

# Traversals stop at this depth. Arguments repeat nested templates, which is quadratic.
MAX_DEPTH = 30

BRACES = r"""
    \{\{ (?: # A template without children. Brackets that hide no `|` or `=` are only text.
             [^{}<\[]*+ (?: \[ (?: \[ [^{}<\[\]|=]*+ \]\] | (?!\[) ) [^{}<\[]*+ )*+
             \}\} (?P<template>)
           | \{*+ (?P<opening>) )
"""
BRACKETS_OR_CLOSING = r"""
    \[\[ (?: [^{}<\[\]]*+ \]\] (?P<brackets>) | \[*+ (?P<opening_brackets>) )
    | \}\}++ (?P<closing>) | \]\]++ (?P<closing_brackets>)
"""
CONTAINER_NAME = "|".join(CONTAINER_TAGS)
CONTAINER_TAG, EXTENSION_TAG = map(build_tag_pattern, [CONTAINER_NAME, "|".join(EXTENSION_TAGS)])
# A token is a run of text, and then the markup or the single delimiter that ends it.
INNER_TOKEN = compile_scanner(
    rf"([^{{}}<\[\]]*+) (?: {BRACES} | {BRACKETS_OR_CLOSING} | {EXTENSION_TAG} (?P<tag>) | . )"
)
# Outside braces, no pipe needs hiding, so only elements that contain wikitext are nodes.
OUTER_TOKEN = compile_scanner(
    rf"""( [^{{<]*+ (?: <(?!{CONTAINER_NAME}) [^{{<]*+ )*+ )
    (?: {BRACES} | {CONTAINER_TAG} (?P<tag>) | . )"""
)
OPENING_BRACES, CLOSING_BRACES = re.compile("{{"), re.compile("}}")  # faster than `str.count`
OPENERS = {"}": "{", "]": "["}


class Brackets(ParentNode):
    """`[[...]]` inside braces, whether or not it is a valid link."""


class Parameter(ParentNode):
    """`{{{name|default}}}`."""

    def get_default(self, text: str) -> str | None:
        parts = list(iter_parts(text, self.start + 3, self.end - 3, self.children))
        return text[parts[1][0] : parts[1][2]] if len(parts) > 1 else None


class Template(ParentNode):
    """`{{name|positional|key=value}}`: a template, a parser function or a variable."""

    def get_name(self, text: str) -> str:
        start, end = self.start + 2, self.end - 2
        pipe = text.find("|", start, end)
        if self.children and self.children[0].start < pipe:
            return text[start : next(iter_parts(text, start, end, self.children))[2]]
        return text[start : end if pipe < 0 else pipe]

    def get_arguments(self, text: str) -> Arguments:
        """As in MediaWiki, only named values are trimmed, and a key's last value wins."""
        arguments, index = {}, 0
        for key, equals, value in self._split_arguments(text):
            if equals:
                arguments[key.strip()] = value.strip()
            else:
                index += 1
                arguments[str(index)] = key
        return arguments

    def _split_arguments(self, text: str) -> Iterable[tuple[str, str, str]]:
        """Each argument, partitioned at its first `=`."""
        start, end = self.start + 2, self.end - 2
        if not self.children:
            return map(str.partition, text[start:end].split("|")[1:], repeat("="), strict=False)
        return [
            (text[start:end], "", "")
            if sign < start
            else (text[start:sign], "=", text[sign + 1 : end])
            for start, sign, end in iter_parts(text, start, end, self.children)
        ][1:]


def iter_parts(text: str, start: int, end: int, children: Nodes) -> Iterator[tuple[int, int, int]]:
    """The start, first `=` and end of each pipe-separated part. Without `=`, that is start - 1."""
    for part in mask_nodes(text, children, start, end).split("|"):
        end = start + len(part)
        yield start, start + part.find("="), end
        start = end + 1


def parse_nodes(text: str, position: int = 0, end: int = maxsize, is_nested: bool = False) -> Nodes:
    """The outermost nodes of the preprocessed `text[position:end]`, in order.

    Brackets and opaque elements are nodes only inside braces, or everywhere if `is_nested`.
    """
    end = min(end, len(text))
    nodes: list[ParentNode] = []
    # For each unclosed run of `{` or `[`: its start, its length and its first child's index.
    stack: list[tuple[int, int, int]] = []
    while position < end:
        token = (INNER_TOKEN if stack or is_nested else OUTER_TOKEN).match(text, position, end)
        if not token:
            break
        start, position = token.end(1), token.end()
        match token.lastgroup:
            case "template":
                nodes.append(Template(start, position, ()))
            case "tag":
                nodes.append(element := _parse_element(token, start, end))
                position = element.end
            case "brackets":
                nodes.append(Brackets(start, position, ()))
            case "opening" | "opening_brackets":
                stack.append((start, position - start, len(nodes)))
            case "closing" | "closing_brackets":
                _close_nodes(text, start, position, stack, nodes)
    return nodes


def _close_nodes(
    text: str, start: int, end: int, stack: list[tuple[int, int, int]], nodes: list[ParentNode]
) -> None:
    """Pair the closing run `text[start:end]` with the innermost opening runs."""
    opener = OPENERS[text[start]]
    while end - start >= 2 and stack and text[stack[-1][0]] == opener:
        run_start, run_length, child_index = stack.pop()
        count = min(run_length, end - start, 3 if opener == "{" else 2)
        start, run_length = start + count, run_length - count
        node_type = Brackets if opener == "[" else Template if count == 2 else Parameter
        nodes[child_index:] = [node_type(run_start + run_length, start, nodes[child_index:])]
        if run_length >= 2:
            stack.append((run_start, run_length, child_index))


def _parse_element(tag: re.Match[str], start: int, end: int) -> Element:
    """Braces pair only within the element. A closing tag by itself is an empty element."""
    text, name, attributes, content_start = tag.string, tag["name"], tag["attributes"], tag.end()
    if tag["slash"] or attributes.endswith("/"):
        return Element(start, content_start, (), name, attributes)
    closing_tag = f"</{name}>"
    content_end = text.find(closing_tag, content_start, end)
    if content_end < 0:  # only a tag that is split by a comment is unclosed after preprocessing
        return Element(start, end, (), name, attributes)
    children = parse_nodes(text, content_start, content_end)
    return Element(start, content_end + len(closing_tag), children, name, attributes)


def flatten_nodes(nodes: Nodes, max_depth: int = MAX_DEPTH) -> list[ParentNode]:
    """`nodes` and their descendants, in preorder."""
    flattened = []
    for node in nodes:
        flattened.append(node)
        if node.children and max_depth > 1:
            flattened += flatten_nodes(node.children, max_depth - 1)
    return flattened


def is_balanced(text: str, start: int, end: int) -> bool:
    """A fast check that no template or reference in `text[start:end]` continues past `end`.

    It lets callers skip `parse_nodes`. False means only that they must call it.
    """
    last_tag = text.rfind("<", start, end)
    if last_tag >= 0 and text.startswith("<ref", last_tag) and text.find("/>", last_tag, end) < 0:
        return False
    last_opening = text.rfind("{{", start, text.rfind("{", start, end) + 1)
    return last_opening < 0 or (
        text.find("}}", last_opening, end) >= 0
        and len(OPENING_BRACES.findall(text, start, end))
        == len(CLOSING_BRACES.findall(text, start, end))
    )
