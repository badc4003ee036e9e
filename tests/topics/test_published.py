import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topics.filters import LEAD
from topics.published import subprocess_runner
from topics.published.rules import PublishedRules, list_spellings
from topics.published.sections import (
    find_images,
    normalize_heading,
    parse_sections,
)
from topics.published.subprocess_runner import get_cpu_limit, map_in_subprocess


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[[a]]\n===Sub===\n[[b]]\n==A==\n[[c]]\n==B==",
            [(LEAD, ["a"]), ("Sub", ["c"]), ("A", [])],
        ),
        ("[[a]]<div>\n==A==\n[[b]]</div>", [("A", ["a", "b"])]),
        (
            "[[A#x]] [[ B ]] [[:C]] [[K{{t}}]] [[a&amp;b]]",
            [(LEAD, ["A#x", "_B_", ":C", "K", "a&b"])],
        ),
        ("<gallery>\nX.jpg|[[cat]]\n</gallery>", [(LEAD, [])]),
        ("==[[a|b]] &amp;<br/>== x", [(LEAD, []), ("a|b_&amp;<br/>", ["a"])]),
        ("==a==\n==a==\n==a 2==", [(LEAD, []), ("a", []), ("a_2", []), ("a_2", [])]),
        ("[[a&#xD800;]]", [(LEAD, ["a\ufffd"])]),
    ],
)
def test_quirks(text, expected):
    assert [(section.anchor, section.links) for section in parse_sections(text)] == expected


PIECES = [
    "\n==A==",
    "\n==A==\n",
    "\n=B=\n",
    "\n===C===\n",
    "[[x]]",
    "[[y|",
    "]]",
    "{{t|",
    "}}",
    " z",
]
PIECES += [
    "<div>",
    "</div>",
    "<!--",
    "-->",
    "<br>",
    "\n*",
    "\n{|\n|",
    "\n|}",
    "&amp;",
    "http://a.b",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_token_traversal_equals_tree_construction(text):
    expected = []
    code = mwparserfromhell.parse(text, skip_style_tags=True)
    for section in code.get_sections([2], include_lead=True):
        links = [link.title.strip_code().replace(" ", "_") for link in section.filter_wikilinks()]
        headings = section.filter_headings()
        if headings:
            section.remove(headings[0])
        expected.append((str(section) if headings else None, links))
    assert [(section.source, section.links) for section in parse_sections(text)] == expected


def test_images_are_matched_by_extension_anywhere():
    source = "\nSee Nine.png\n{{t|lost.jpg|a=b c.JPG}}\nx\n<!-- [[File:d%20.svg]] --> e.txt"
    assert find_images(source) == ["See_Nine.png", "b_c.JPG", "d%20.svg"]


@pytest.mark.parametrize(
    ("heading", "key"),
    [
        ("Apollo_11", "apollo"),
        ("C++", "c"),
        (LEAD, "zero"),
        ("_(See)__also:", "(see)  also"),
        ("a\u00a0b", "a\u00a0b"),
        ("-a\u2028b-", "-a\u2028b-"),
    ],
)
def test_heading_keys(heading, key):
    assert normalize_heading(heading) == key


@given(st.text(min_size=1) | st.sampled_from(["İzmir", "ǅ", "K", "Ω", "ßa", "ẞa"]))
def test_every_title_is_a_spelling_of_its_key(title):
    assert title in list_spellings(title[:1].lower() + title[1:])


def list_links(wikitext):
    return [section.links for section in parse_sections(wikitext)]


@pytest.mark.timeout(60)
def test_exceeding_the_cpu_limit_drops_only_that_page(monkeypatch):
    monkeypatch.setattr(subprocess_runner, "get_cpu_limit", lambda character_count: 0.3)
    exponential = "[[a|<b><i>{{a|" * 20_000
    pages = ["[[a]]", exponential, "[[b]]", exponential]
    assert map_in_subprocess(list_links, pages) == [[["a"]], None, [["b"]], None]


@pytest.mark.skipif(not mwparserfromhell.parser.CTokenizer, reason="needs the C tokenizer")
def test_the_python_tokenizer_has_a_warning_and_a_higher_cpu_limit(monkeypatch):
    assert not list(PublishedRules.list_warnings())
    c_limit = get_cpu_limit(1_000_000)
    monkeypatch.setattr("mwparserfromhell.parser.CTokenizer", None)
    [warning] = PublishedRules.list_warnings()
    assert "slow tokenizer" in warning
    assert get_cpu_limit(1_000_000) >= 10 * c_limit
    assert map_in_subprocess(list_links, ["[[a]]\n==B==\n{{t|[[c]]}}"]) == [[["a"], ["c"]]]
