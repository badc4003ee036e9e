"""Resolves template names, and replaces templates with the wikitext that their rules give."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from wikidump.document.elements import is_hidden
from wikidump.document.rules.loader import Rule, TemplateRules
from wikidump.document.rules.locale_format import LocaleFormat
from wikidump.site.site import TEMPLATE
from wikidump.site.titles import TitleParser
from wikidump.wikitext.braces import MAX_DEPTH, Brackets, Parameter, Template, parse_nodes
from wikidump.wikitext.nodes import GAP, Node
from wikidump.wikitext.quotes import remove_quotes
from wikidump.wikitext.tags import Element

MODIFIERS = ("subst:", "safesubst:", "msg:", "msgnw:", "raw:")
LOCALIZED_FUNCTIONS = ("formatnum", "defaultsort", "displaytitle")
# A rule that repeats an argument would multiply the text at each level of nesting.
MAX_GROWTH_FACTOR, MAX_GROWTH_LENGTH = 4, 1000
NAME_CACHE_SIZE = 50_000


class Callee(NamedTuple):
    name: str  # empty if the written name is not a valid title
    rule: Rule | None
    is_template: bool  # False for a parser function or a variable
    first_argument: str | None = None  # of a parser function; it follows the colon


class TemplateResolver:
    """Finds the title and the rule for the name in `{{name|...}}`, on one wiki."""

    def __init__(
        self, titles: TitleParser, rules: TemplateRules, redirects: Mapping[str, str]
    ) -> None:
        self.locale = LocaleFormat.from_language(titles.site.language)
        self._titles, self._rules, self._redirects = titles, rules, redirects
        self._resolve_cached = lru_cache(NAME_CACHE_SIZE)(self._resolve_template)
        self._function_names = {
            alias.rstrip(":").lower(): function
            for function in LOCALIZED_FUNCTIONS
            for alias in titles.site.magic_words[function]
        }

    def resolve(self, name: str) -> Callee:
        # A parser function's name includes its first argument, so it is not cached.
        return (":" in name and self._resolve_function(name)) or self._resolve_cached(name)

    def _resolve_function(self, name: str) -> Callee | None:
        alias, _, first_argument = name.partition(":")
        alias = alias.strip().lower()
        name = self._function_names.get(alias, alias)[:50] + ":"
        rule = self._rules.functions.get(name)
        is_function = rule is not None or name.startswith("#")
        return Callee(name, rule, False, first_argument) if is_function else None

    def _resolve_template(self, name: str) -> Callee:
        name = name.strip()
        if (rule := self._rules.functions.get(name)) is not None:
            return Callee(name, rule, False)
        if name.lower().startswith(MODIFIERS):
            name = name.partition(":")[2]
        title = self._titles.parse(name, TEMPLATE)
        if not title or not title.name:
            return Callee("", None, False)
        if title.namespace != TEMPLATE:
            name = self._titles.format_title(title)
            return Callee(":" + name if name == title.name else name, None, True)
        name = self._redirects.get(title.name, title.name)
        rule = self._rules.find(name)
        return Callee(name, self._rules.find(title.name) if rule is None else rule, True)


class TemplateExpander:
    """Expands the text of one page. A node that displays nothing becomes GAP."""

    def __init__(self, resolver: TemplateResolver, page_title: str) -> None:
        self.dropped: Counter[str] = Counter()  # the templates that no rule could render
        self._resolver, self._page_title = resolver, page_title

    def expand(self, text: str, depth: int = 0) -> str:
        if "{{" not in text and "<" not in text:
            return text
        return self.expand_span(text, parse_nodes(text), 0, len(text), depth)

    def expand_span(
        self, text: str, nodes: Iterable[Node], position: int, end: int, depth: int = 0
    ) -> str:
        """`nodes` are ordered by start. One that starts inside an earlier one is skipped."""
        pieces: list[str] = []
        for node in nodes:
            if node.start >= position:
                pieces += text[position : node.start], self._expand_node(text, node, depth + 1)
                position = node.end
        pieces.append(text[position:end])
        return "".join(pieces)

    def _expand_node(self, text: str, node: Node, depth: int) -> str:
        if depth > MAX_DEPTH:
            return GAP
        if isinstance(node, Template):
            return self._expand_template(text, node, depth)
        if isinstance(node, Element) and is_hidden(node.name, node.attributes):
            return GAP
        if isinstance(node, Element | Brackets):
            return self.expand_span(text, node.children, node.start, node.end, depth)
        if isinstance(node, Parameter):
            return self.expand(node.get_default(text) or GAP, depth)
        return GAP

    def _expand_template(self, text: str, template: Template, depth: int) -> str:
        name, rule, _, first_argument = self._resolver.resolve(template.get_name(text))
        if rule:
            arguments = template.get_arguments(text)
            if first_argument is not None:
                arguments["0"] = first_argument
            if template.children:
                arguments = {key: self.expand(value, depth) for key, value in arguments.items()}
            arguments |= {"#name": name, "#title": self._page_title}
            max_length = MAX_GROWTH_FACTOR * (template.end - template.start) + MAX_GROWTH_LENGTH
            for alternative in rule:
                if 0 < len(output := alternative(arguments, self._resolver.locale)) <= max_length:
                    # Emphasis in the output would merge with emphasis around the template.
                    return remove_quotes(output) if "''" in output else output
        if name and rule is None:
            self.dropped[name] += 1
        return GAP
