"""How clean the plain text of some XML dumps is.

    python benchmarks/text_quality.py [--examples N] DUMP.xml.bz2...

Prints, for each dump, the share of articles with markup left in their text and the share of
in-sentence templates that are rendered. docs/text.md defines both.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from wikidump.document.model import Document
from wikidump.document.rules.loader import load_rules
from wikidump.document.templates import TemplateExpander, TemplateResolver
from wikidump.dumps.compression import FileSplit, detect_compression
from wikidump.dumps.xml_header import XmlHeader, derive_wiki_from_url
from wikidump.dumps.xml_records import read_records
from wikidump.site.site import Site
from wikidump.wikitext.braces import Template
from wikidump.wikitext.nodes import GAP
from wikidump.wikitext.page import Parser
from wikidump.wikitext.preprocess import preprocess_source
from wikidump.wikitext.tags import CODE_TAGS, EXTENSION_TAGS, FORMULA_TAGS, HTML_TAGS

LEFTOVER = re.compile(
    rf"""
    \{{\{{ | \}}\}} | \[\[ | \]\] | \{{\| | \|\}} | ^[|!] | '' | ^=.*=$ | __[A-Z]+__ | -\{{ | \}}-
    | </?(?:{HTML_TAGS}|{"|".join(EXTENSION_TAGS)})\b[^<>]*> | <!-- | &\#?\w+; | \[(?:https?:)?//
    | \b(?:thumb|\d+px)\| | \b(?:style|class|colspan|rowspan|align)= | [\x00-\x08\x1f]
    """,
    re.VERBOSE | re.MULTILINE,
)
# What an author asked to have shown as written, besides escaped tags and entities.
VERBATIM_TAGS = "|".join([*FORMULA_TAGS, *CODE_TAGS, "nowiki", "pre"])
VERBATIM = re.compile(rf"<({VERBATIM_TAGS})\b[^<>]*>[^<]*</\1>")
# Private-use characters that replace a template of the prose, by its outcome.
RENDERED, LOST, WORDLESS, NAME_END = "\ue000", "\ue001", "\ue002", "\ue003"
OUTCOME = re.compile(f"([{RENDERED}{LOST}{WORDLESS}])([0-9]+){NAME_END}")
WORD = re.compile(r"[^\W\d_]{2}")


class TemplateCounter:
    """Renders pages with a marker for each template, to count those inside sentences."""

    def __init__(self, site: Site) -> None:
        self.parser = Parser(site)
        self.resolver = TemplateResolver(self.parser.titles, load_rules(site.language), {})
        self.counts = {outcome: Counter() for outcome in (RENDERED, LOST, WORDLESS)}

    def render_page(self, wikitext: str, title: str) -> str:
        return Document(self.parser.parse(wikitext), title, self.parser, self.resolver).plain_text

    def add_page(self, wikitext: str, title: str) -> None:
        expander, names, pieces = TemplateExpander(self.resolver, title), [], []
        for section in self.parser.parse(wikitext).sections:
            position = 0
            for node in section.nodes:
                if isinstance(node, Template):
                    callee = self.resolver.resolve(node.get_name(section.text))
                    output = expander.expand(section.text[node.start : node.end])
                    outcome = WORDLESS if callee.rule == () else LOST if output == GAP else RENDERED
                    pieces += (
                        section.text[position : node.start],
                        f"{outcome}{len(names)}{NAME_END}",
                    )
                    names.append(callee.name)
                    position = node.end
            pieces.append(section.text[position:])
        # Each line becomes a paragraph, so that a notice above a sentence is not part of it.
        text = self.render_page(re.sub(r"\n(?![|!\n])", "\n\n", "".join(pieces)), title)
        for line in filter(WORD.search, text.split("\n")):
            for outcome, index in OUTCOME.findall(line):
                self.counts[outcome][names[int(index)]] += 1


def iter_articles(span: FileSplit) -> Iterator[tuple[str, str]]:
    for record in read_records(span):
        page = etree.fromstring(record.page + record.revision + b"</page>")
        if record.ends_page and page.findtext("ns") == "0" and page.find("redirect") is None:
            yield page.findtext("title"), page.findtext("revision/text") or ""


def open_dump(file: Path | str) -> tuple[FileSplit, Site]:
    span = FileSplit(str(file), detect_compression(str(file)))
    header = XmlHeader(str(file), next(iter(span.read_chunks())).data)
    return span, header.create_site(header.dbname or derive_wiki_from_url(header.base_url))


def print_report(file: Path, examples: int) -> None:
    span, site = open_dump(file)
    templates = TemplateCounter(site)
    total = empty = resembling = 0
    leftovers = []
    for title, wikitext in iter_articles(span):
        text = templates.render_page(wikitext, title)
        templates.add_page(wikitext, title)
        total, empty = total + 1, empty + (not text)
        if LEFTOVER.search(text):
            resembling += 1
            unescaped = preprocess_source(re.sub("&lt;|&amp;", "x", wikitext)).text
            text = templates.render_page(VERBATIM.sub("x", unescaped), title)
            if left := LEFTOVER.search(text):
                leftovers.append((title, text[max(left.start() - 40, 0) : left.end() + 40]))
    rendered, lost, wordless = (counter.total() for counter in templates.counts.values())
    print(
        f"{file.name}: {total} articles, {empty} without prose; "
        f"markup in {len(leftovers)} ({len(leftovers) / max(total, 1):.1%}), "
        f"or {resembling} ({resembling / max(total, 1):.1%}) with formulas and code; "
        f"{rendered} of {rendered + lost} in-sentence templates rendered "
        f"({rendered / max(rendered + lost, 1):.1%}), {wordless} notes and notices set aside"
    )
    if examples:
        for leftover in leftovers[:examples]:
            print("  markup:", *map(repr, leftover))
        print("  not rendered:", templates.counts[LOST].most_common(examples))
        print("  set aside:", templates.counts[WORDLESS].most_common(examples))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("dumps", nargs="+", type=Path)
    parser.add_argument("--examples", type=int, default=0, help="how many failures to show")
    options = parser.parse_args()
    for dump in options.dumps:
        print_report(dump, options.examples)
