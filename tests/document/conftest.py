from functools import cache

import pytest

from wikidump.document.model import Document
from wikidump.document.rules.loader import load_rules
from wikidump.document.templates import TemplateResolver
from wikidump.site.site import Site
from wikidump.wikitext.page import Parser


def create_document_factory(language, rules, redirects):
    parser = Parser(Site.from_wiki_name(language + "wiki"))
    resolver = TemplateResolver(parser.titles, rules, redirects)
    return lambda wikitext: Document(parser.parse(wikitext), "The_page", parser, resolver)


@pytest.fixture(scope="session")
def parse():
    """Parses wikitext as a page of the Wikipedia in `language`."""
    get_factory = cache(
        lambda language: create_document_factory(language, load_rules(language), {})
    )
    return lambda wikitext, language="en": get_factory(language)(wikitext)
