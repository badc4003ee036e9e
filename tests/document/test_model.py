import re
import sys
from concurrent.futures import ThreadPoolExecutor

import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wikidump
from wikidump.document.rules.loader import load_rules
from wikidump.wikitext.braces import MAX_DEPTH

PAGE = """{{Box|capital = [[paris|The city]]| a<ref name=x>{{cite|url=http://a.org/?b=c}}</ref> }}
[[cat]]s<ref>[[Nature#Top|''N'']]</ref> [[Help:me]] [[fr:Chat]] [[#here]]
== Life ==
[[File:X.jpg|thumb|link=Dog|A [[mouse]]]] See [//b.org/x. b], https://c.org/d.
{|
| [[cell]]
|}
== Life ==
<gallery>
Y.jpg|[[bird]]
</gallery>
[[Category:Small cats|key]] [[category:small_cats]]"""


def test_links_have_their_section_label_and_context():
    assert wikidump.links(PAGE) == [
        (0, None, "The city", "template", "paris", 0, "Paris"),
        (0, None, "cats", "prose", "cat", 0, "Cat"),
        (0, None, "N", "reference", "Nature#Top", 0, "Nature"),
        (0, None, "Help:me", "prose", "Help:me", 12, "Me"),
        (1, "Life", "mouse", "caption", "mouse", 0, "Mouse"),
        (1, "Life", "cell", "table", "cell", 0, "Cell"),
        (1, "Life", "", "caption", "Dog", 0, "Dog"),
        (2, "Life_2", "bird", "caption", "bird", 0, "Bird"),
    ]


def test_titles_urls_templates_and_sections(parse):
    page = parse(PAGE)
    assert page.wikilinks == [
        *("Paris", "Cat", "Nature", "Help:Me", "fr:Chat", "File:X.jpg", "Mouse", "Cell", "Bird"),
        *("Category:Small_cats", "Category:Small_cats"),
    ]
    assert page.categories == ["Small_cats"]
    assert page.external_links == ["http://a.org/?b=c", "//b.org/x.", "https://c.org/d"]
    reference = " a<ref name=x>{{cite|url=http://a.org/?b=c}}</ref> "
    assert page.templates == [
        ("Box", {"capital": "[[paris|The city]]", "1": reference}),
        ("Cite", {"url": "http://a.org/?b=c"}),
    ]
    assert [
        (s.index, s.anchor, text)
        for s, text in zip(page.page.sections, page.section_texts, strict=True)
    ] == [
        (0, None, "cats Help:me #here"),
        (1, "Life", "See b, https://c.org/d."),
        (2, "Life_2", ""),
    ]


def test_template_names_and_keys(parse):
    page = parse("{{a_b |x|1=y|k=1|k=2}}{{:Main page}}{{User:A/b}}{{#if:x|{{c}}}}{{PAGENAME}}")
    assert page.templates == [
        ("A_b", {"1": "y", "k": "2"}),
        (":Main_page", {}),
        ("User:A/b", {}),
        ("C", {}),
    ]
    assert len(parse("{{Box|a=''x'}}\n\n'''''y'''''").templates) == 1


words = st.text("abcé東", min_size=1, max_size=4)
links = st.builds("[[{}]]".format, words) | st.builds("[[{}|{}]]".format, words, words)
urls = st.builds("[https://example.org/{} {}]".format, words, words)


def build_templates(content):
    argument = content | st.builds("{}={}".format, words, content)
    parts = st.tuples(words, st.lists(argument, max_size=3))
    return parts.map(lambda part: "{{" + "|".join([part[0], *part[1]]) + "}}")


inline = st.recursive(
    words | links | urls,
    lambda inner: build_templates(inner) | st.lists(inner, min_size=2, max_size=3).map(" ".join),
    max_leaves=8,
)
WRAPPERS = ["{}", "<ref>{}</ref>", "[[File:A.jpg|{} ]]", "\n{{|\n| {}\n|}}\n", "\n==h==\n* {}\n"]
pages = st.lists(st.builds(str.format, st.sampled_from(WRAPPERS), inline), max_size=5).map(" ".join)


def capitalize_first(name):
    return str(name)[0].upper() + str(name)[1:]


@given(pages)
def test_well_formed_pages_agree_with_mwparserfromhell(parse, wikitext):
    page, code = parse(wikitext), mwparserfromhell.parse(wikitext)
    assert page.wikilinks == [capitalize_first(link.title) for link in code.filter_wikilinks()]
    assert page.external_links == [str(link.url) for link in code.filter_external_links()]
    assert page.templates == [
        (capitalize_first(call.name), {str(p.name): str(p.value) for p in call.params})
        for call in code.filter_templates()
    ]


TOKENS = [
    *"[]{}|=:*#'\n <>-_.,()&/a1ß\x01\x02\x03\x04\x05\x06\x1f\u0301",
    *("[[", "]]", "{{", "}}", "''", "\n==", "==\n", "\n{|", "\n|}", "\n|-", "-{", "}-", "<br>"),
    *("<ref>", "</ref>", "<nowiki>", "</nowiki>", "<gallery>", "</gallery>", "<!--", "-->"),
    *("[[a]]", "[[a|", "[[File:a|", "link=", "Category:", "[http://a", "&#xD800;", "%ED%A0%80"),
    *("{{nowrap|", "{{convert|", "{{#if:", "<poem>", "</poem>", "<math>", "</math>"),
]
random_markup = st.lists(st.sampled_from(TOKENS), max_size=30).map("".join)


@settings(max_examples=1000)
@given(random_markup, st.sampled_from(["zh", "ar"]))
def test_any_string_is_a_page(parse, wikitext, language):
    page = parse(wikitext, language)
    output = [page.plain_text, page.templates, page.wikilinks, [row.label for row in page.links]]
    assert not re.search(r"\\x0[1-6]|\\x1f|\\ud[89a-f]", repr(output))
    for section in page.page.sections:
        writer = page.render_section(section, marks_links=True)
        text = writer.finish()
        assert not re.search("[\x01-\x06\x1f]", text)
        assert all(0 <= link.start < link.end <= len(text) for link in writer.links)


@pytest.mark.parametrize(
    ("wiki", "wikitext", "expected"),
    [
        (
            "enwiki",
            "[[cat]]s [[caf]]é [[dog]]<nowiki/>s ''[[hen]]''s",
            ["cats", "caf", "dog", "hen"],
        ),
        ("dewiki", "[[Gem]]üse", ["Gemüse"]),
        ("fawiki", "[[کتاب]]ها", ["کتابها"]),
        ("tawiki", "[[தமிழ்]]நாடு", ["தமிழ்நாடு"]),
        ("arwiki", "في ال[[كتاب]] و[[قلم|أقلام]]هم", ["الكتاب", "وأقلامهم"]),
        ("zhwiki", "[[猫]]cat", ["猫"]),
        ("enwiki", "[[Oslo{{!}}the capital]] [[Z%C3%BCrich]]", ["the capital", "Zürich"]),
    ],
)
def test_labels_follow_the_rules_of_the_language(wiki, wikitext, expected):
    assert [link.label for link in wikidump.links(wikitext, wiki)] == expected


def test_a_section_has_its_index_under_both_names():
    section = wikidump.sections("a\n==B==\n[[c]]")[1]
    assert (section.section_index, section.number) == (1, 1)
    assert tuple(section) == (1, "B", "\n[[c]]", ["C"])


def test_a_lone_surrogate_is_no_error():
    wikitext = "a\ud800 [[b\ud800]] [[c]] {{d|\ud800}}"
    assert wikidump.plain_text(wikitext) == "a\ufffd b\ufffd c"
    assert [link.title for link in wikidump.links(wikitext)] == ["C"]
    assert wikidump.sections(wikitext)[0].links == ["C"]


VALUES = ["", "0", "-1", "1.5", "9" * 30, "1/0", "²", "٣", "km", "ft", "in", "C", "to", "e=1", "-"]


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it", "ru", "uk", "ja", "zh"])
@settings(max_examples=12)
@given(values=st.lists(st.sampled_from(VALUES), max_size=6))
def test_every_rule_accepts_any_arguments(parse, language, values):
    names = sorted(load_rules(language).templates)
    page = parse(" ".join("{{" + "|".join([name, *values]) + "}}" for name in names), language)
    assert [name for name, _ in page.templates] == names


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("{{nowrap|", "}}"),
        ("[[File:a|", "]]"),
        ("<ref>", "</ref>"),
        ("\n{|", "\n|}"),
        ("(", ")"),
        ("<sup>", "</sup>"),
        ("{{{a|", "}}}"),
    ],
)
@pytest.mark.parametrize("is_closed", [True, False])
@pytest.mark.timeout(60)
def test_deep_nesting_neither_recurses_nor_multiplies(parse, opening, closing, is_closed):
    wikitext = "Start.\n\n" + opening * 5000 + "{{x}}" + closing * 5000 * is_closed
    page = parse(wikitext)
    assert page.plain_text.startswith("Start.")
    assert len(repr([page.templates, page.plain_text])) < (MAX_DEPTH + 1) * len(wikitext)


def test_templates_are_read_to_the_depth_limit(parse):
    deepest = "{{nowrap|" * MAX_DEPTH + "a" + "}}" * MAX_DEPTH
    assert parse(deepest).plain_text == "a"
    assert len(parse("{{outer|" + deepest + "}}").templates) == MAX_DEPTH


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit", ["{{a|", "[[a|<b>", "[[File:a|", "<ref ", "<sup>", "({{x}}", "{{x}})", ", {{x}}", "\n|"]
)
def test_a_megabyte_of_unclosed_markup(parse, unit):
    page = parse("[[Start]].\n\n" + unit * (1_000_000 // len(unit)))
    assert page.plain_text.startswith("Start.")
    assert page.links[0].label == "Start"


def test_plain_text_is_thread_safe():
    def render_page(title):
        return wikidump.plain_text("{{nowrap|a}} {{PAGENAME}}", title=title)

    titles, default_interval = [f"P{number}" for number in range(200)], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            assert list(threads.map(render_page, titles)) == [f"a {title}" for title in titles]
    finally:
        sys.setswitchinterval(default_interval)
