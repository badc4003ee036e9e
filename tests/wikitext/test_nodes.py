import pytest

from wikidump.site.site import Site
from wikidump.wikitext.braces import Parameter, Template, flatten_nodes, iter_parts
from wikidump.wikitext.page import Parser
from wikidump.wikitext.tags import Element, parse_attributes

PARSER = Parser(Site.from_wiki_name("enwiki"))


def parse_lead(wikitext):
    return PARSER.parse(wikitext).sections[0]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("{{a|{{b}}}}", [(Template, "{{a|{{b}}}}"), (Template, "{{b}}")]),
        ("{{{1|{{b}}}}}", [(Parameter, "{{{1|{{b}}}}}"), (Template, "{{b}}")]),
        ("{{{{{1}}}}}", [(Template, "{{{{{1}}}}}"), (Parameter, "{{{1}}}")]),
        ("{{{a}}", [(Template, "{{a}}")]),
        ("{{a {{b}}", [(Template, "{{b}}")]),
        ("{{a|[[b}}", []),
        ("<ref>{{a</ref>}}", [(Element, "<ref>{{a</ref>")]),
        ("{{a|<REF>}}</ref >", [(Element, "<ref>}}</ref>")]),
    ],
)
def test_braces_pair_as_in_mediawiki(wikitext, expected):
    lead = parse_lead(wikitext)
    assert [
        (type(node), lead.text[node.start : node.end]) for node in flatten_nodes(lead.nodes)
    ] == expected


def test_children_hide_their_pipes_and_equals_signs():
    lead = parse_lead("{{a|[[b|c]]| k = {{d|e=f}} |<math display=block>|</math>}}")
    [template] = lead.nodes
    assert (template.get_name(lead.text), template.get_arguments(lead.text)) == (
        "a",
        {"1": "[[b|c]]", "k": "{{d|e=f}}", "2": "<math display=block>&#124;</math>"},
    )
    parts = iter_parts(lead.text, template.start + 2, template.end - 2, template.children)
    assert list(parts)[:3] == [(2, 1, 3), (4, 3, 11), (12, 15, 27)]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ('<ref name="a b" GROUP=n>x<br></ref>', {"name": "a b", "group": "n"}),
        ("<ref name='[[a<b]]'/>", {"name": "[[a<b]]"}),
        ("<gallery mode=packed\nshowfilename></gallery>", {"mode": "packed", "showfilename": ""}),
    ],
)
def test_extension_tags_keep_their_attributes(wikitext, expected):
    lead = parse_lead(wikitext)
    assert [parse_attributes(element.attributes) for element in lead.nodes] == [expected]
    assert not lead.links


def test_headings_of_every_level_have_anchors():
    page = PARSER.parse("=A=\n===B===\n======B======\n=======C=======")
    expected = [(1, "A"), (3, "B"), (6, "B_2"), (6, "=C=")]
    assert [(heading.level, heading.anchor) for heading in page.headings] == expected


def test_links_do_not_parse_braces():
    lead = parse_lead("{{a|[[b]]}}")
    assert lead.get_article_titles() == ["B"]
    assert "nodes" not in vars(lead)
