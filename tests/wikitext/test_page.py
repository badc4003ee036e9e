import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wikidump
from wikidump.site.site import Site
from wikidump.wikitext.images import find_images, find_media_links
from wikidump.wikitext.page import Parser

ENGLISH = Parser(Site.from_wiki_name("enwiki"))


def parse_sections(text, parser=ENGLISH):
    return parser.parse(text).sections


def find_articles(text, parser=ENGLISH):
    return [title for s in parse_sections(text, parser) for title in s.get_article_titles()]


@pytest.mark.parametrize(
    ("text", "anchors"),
    [
        ("''a\n== A ==\nb''\n== B ==\nc", ["A", "B"]),
        ("<div>\n== A ==\nx\n</div>\n== B ==\ny", ["A", "B"]),
        ("==A==", ["A"]),
        ("== A [[Category:B]] [[fr:C]] ==", ["A"]),
        ("== B == text", []),
        (" == B ==", []),
        ("<!--\n==A==\n-->", []),
        ("<!-- never closed\n==A==", []),
        ("<!--c-->==A==", []),
        ("<!--c-->\n==A==", ["A"]),
        ("<nowiki>\n==A==\n</nowiki>", []),
        ("<PRE>\n==A==\n</pre >", []),
        ("<nowiki>\n==A==\n", ["A"]),
        ("<includeonly>\n==A==\n", []),
        ("{{t|\n==A==\n}}\n==B==", ["B"]),
        ("}} {{t|\n==A==\n}} {{\n==B==", ["B"]),
        ("{{t|\n==A==\n", ["A"]),
        ("x<ref>\n==A==\n</ref>", []),
        ("x<ref>{{t</ref>\n==A==\n}}", ["A"]),
        ("x<ref><!-- open</ref>\n==A==", ["A"]),
        ("<poem>\n==A==\n</poem>", []),
        ("==A<ref>two\nlines</ref>==", ["A"]),
        ("== A == <!-- c -->", ["A"]),
        ("==A==\r\nb", ["A"]),
        ("===Sub===\n=One=\n===A==", ["One", "=A"]),
        ("==Foo bar==\n==Foo Bar==", ["Foo_bar", "Foo_Bar_2"]),
        ("==H 2==\n==H==\n==H 2==\n==H==", ["H_2", "H", "H_2_2", "H_3"]),
        ("===É===\n==É==\n==é==", ["É_2", "é"]),
        ("==''[[A|b]]'' &amp; [[c]]<br/><SUP>2</SUP>==", ["b_&_c2"]),
        ("==<span id=x></span> [http://a.example b]&nbsp;c==", ["b_c"]),
        ("==<nowiki>[[a]]</nowiki> <x> {{anchor|z}}==", ["[[a]]_<x>"]),
        ("==[[File:Flag.svg|20px]] France==", ["France"]),
        ("==[[File:Flag.svg|20px|of [[Peru]]]] Lima==", ["Lima"]),
        ("==[[w:Example.com|Shop]] [[a%20b]] [[c|d [e] f]]==", ["Shop_a_b_d_[e]_f"]),
        ("==L'''Odyssée''==\n=='''Gras'''==", ["L'Odyssée", "Gras"]),
        ("==« Oui »\u202f: quoi\u00a0?==", ["«_Oui_»_:_quoi_?"]),
        ("==\u200fא\u200cב&רלמ;==", ["א\u200cב"]),
        ("== &nbsp;a\u00a0 ==\n== \u200f b ==\n==\u3000==\n==_<b> c</b>==", ["_a", "_b", "", "c"]),
        ("==-{zh-cn:a;zh-tw:b}-==", ["-{zh-cn:a;zh-tw:b}-"]),
        ("==[HTTP://a.example b] [mailto:c d]__NOINDEX__==", ["b_d"]),
        ("x\n=A{{t\n}}=\n=B<ref>\n</ref>=\n=C", ["A", "B"]),
        ("==" + "x" * 2000 + "==", ["x" * 1024]),
    ],
)
def test_sections(text, anchors):
    assert [section.anchor for section in parse_sections(text)] == [None, *anchors]


def test_a_sections_source_is_as_saved():
    text = "<!--a-->x\n==A<!--b-->== <!--c-->\n<nowiki>[</nowiki>\n<!--d-->\n==B==\n<!--e"
    assert [section.source for section in parse_sections(text)] == [
        "<!--a-->x\n",
        " <!--c-->\n<nowiki>[</nowiki>\n<!--d-->\n",
        "\n<!--e",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[[paris#History|x]] [[New_%59ork]] [[A&amp;B]] [[:Rome]] [[#here]]",
            "Paris New_York A&B Rome",
        ),
        ("[[ a  b ]] [[a\u00a0b\u200e]] [[e\u0301]] [[ǆ]]", "A_b A_b É ǅ"),
        ("[[ბირკიანი]] [[ß]]", "ბირკიანი ß"),
        ("[[Dune: Part Two]] [[en:Rome]] [[w:en:Oslo]]", "Dune:_Part_Two Rome Oslo"),
        ("[[fr:Chat]] [[:de:Hund]] [[wikt:cat]] [[WP:X]] [[category : A]] [[:File:A.jpg]]", ""),
        ("[[File:X.jpg|thumb|by [[Ann]] and others]]", "Ann"),
        ("<gallery>\nX.jpg|A [[cat]]\nY.jpg|link=Rome\n</gallery>", "Cat Rome"),
        ("[[File:X.jpg|link=Rome]] [[File:X.jpg|{{t|link=No}}]] {{t|link=No}}", "Rome"),
        ("[[File:X.jpg|link=http://a.example]] [[File:X.jpg|link=]]", ""),
        ("<imagemap>\nFile:X.jpg\nrect 1 2 3 4 [[Rome|city]]\n# [[No]]\n</imagemap>", "Rome"),
        ("[[http://example.org]] [[//example.org]] [[mailto:a]]", ""),
        ("[[a&#xD800;]] 4&000nbsp;m [[a&nosuch;]] [[a%2541]] [[a%ff]]", ""),
        ("[[a{{b}}]] [[a<b]] [[a\nb]] [[a\tb]] [[../a]] [[a~~~]] [[::a]] [[]] [[ ]]", ""),
        (f"[[{'é' * 128}]] [[{'x' * 255}]]", "X" + "x" * 254),
        ("[[a<!-- c -->b]] <!-- [[c]] --> <math>[[d]]</math> [[e<nowiki/>]]", "Ab"),
        (
            "{{t|[[a]]}} <ref>[[b]]</ref> <code>[[c]]</code> <includeonly>[[d]]</includeonly>",
            "A B C",
        ),
        (
            '<gallery mode=packed Caption = "Old\n[[Rome]]">\nX.jpg|[[Oslo]]\n</gallery>',
            "Rome Oslo",
        ),
        ("<gallery caption='[[a|b]]' title='[[No]]'></gallery>", "A"),
        ("[[a&רלמ;]] [[b&رلم;]] [[c&#x301;]] [[d</ref>]]", "A B Ć"),
        ("[[a|[[b]]]] [[c|[d]]] [[e|f\ng]] [[h", "B C E"),
    ],
)
def test_links(text, expected):
    assert find_articles(text) == expected.split()


@pytest.mark.parametrize(
    ("wiki", "text", "expected"),
    [
        ("enwiktionary", "[[café]] [[ café#x]]", ["café", "café"]),
        ("trwiki", "[[istanbul]] [[ılık]]", ["İstanbul", "Ilık"]),
        ("frwiki", "[[w:Rome]] [[fr:Oslo]] [[Catégorie:A]]", ["Oslo"]),
        ("dewiki", "[[Datei:X.jpg|verweis=Rom]]", ["Rom"]),
    ],
)
def test_each_wiki_has_its_own_rules(wiki, text, expected):
    assert find_articles(text, Parser(Site.from_wiki_name(wiki))) == expected


def test_a_stray_closing_reference_does_not_break_its_template():
    text = "One<ref>a</ref>{{unknown|b</ref>}} two<ref>c<br></ref></ref>."
    assert wikidump.plain_text(text) == "One two."


@pytest.mark.timeout(60)
def test_a_long_run_of_combining_marks_is_no_title():
    assert find_articles("[[a" + "\u0301\u0316" * 500_000 + "]] [[b]]") == ["B"]


def test_files_in_german():
    german = Parser(Site.from_wiki_name("dewiki"))
    [lead] = parse_sections("[[Datei:X.jpg]] [[Bild:y.jpg]] [[Kategorie:Tier]]", german)
    assert (lead.get_article_titles(), find_images(lead)) == ([], ["X.jpg", "Y.jpg"])


def test_audio_is_not_an_image():
    [lead] = parse_sections(
        "[[File:A.OGG]] [[File:B.png]] <gallery>C.mp3</gallery> [[File:D.mid|x]]"
    )
    assert find_images(lead) == ["B.png"]
    assert find_media_links(lead) == ["A.OGG", "B.png", "C.mp3", "D.mid"]


def test_images_in_galleries_and_arguments():
    text = (
        "<gallery>\nA.jpg|x\nFile:b c.png\n\n</gallery> "
        "{{Box|image = d e.JPG\n|F.svg|x=File:G.gif}} "
        "{{cite|url=http://a.example/no.jpg}} See no.png <!-- {{t|no.jpg}} --> [[Media:H.ogg]]"
    )
    [lead] = parse_sections(text)
    assert find_images(lead) == ["A.jpg", "B_c.png", "D_e.JPG", "F.svg", "G.gif"]
    assert find_media_links(lead) == ["A.jpg", "B_c.png", "H.ogg"]


WORD = st.text("ABCé", min_size=1, max_size=3).map("T".__add__)
INLINE = st.recursive(
    WORD | st.builds("[[{}]]".format, WORD) | st.builds("[[{}|{}]]".format, WORD, WORD),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3).map(" ".join),
        *(
            inner.map(lambda text, form=form: form.replace("@", text))
            for form in ["{{t|@}}", "{{t|a=\n==No==\n@}}", "[[File:X.jpg|thumb|@ ]]", "'''@ '''"]
        ),
    ),
)
BLOCK = st.one_of(
    INLINE,
    *(INLINE.map(form.format) for form in ["<ref>{}</ref>", "<!--{}-->", "<nowiki>{}</nowiki>"]),
    *(WORD.map(form.format) for form in ["=={}==", "==[[{}]]==", "==={}==="]),
)


@settings(max_examples=80)
@given(st.lists(BLOCK).map(lambda blocks: "\n".join(["==Start==", *blocks])))
def test_well_formed_pages_read_as_in_mwparserfromhell(text):
    expected_sections = mwparserfromhell.parse(text, skip_style_tags=True).get_sections(
        [2], include_lead=True
    )
    targets = [
        [str(link.title) for link in section.filter_wikilinks()] for section in expected_sections
    ]
    actual = [section.get_article_titles() for section in parse_sections(text)]
    assert actual == [[title for title in titles if ":" not in title] for titles in targets]


TOKENS = [
    *"[]{}|=<>&#%:;\n '\x1f\ud800",
    *["[[", "]]", "{{", "}}", "\n==", "==\n", "<!--", "-->", "File:", "link=", "&#xD800;", ".jpg"],
    *(
        f"<{end}{tag}>"
        for tag in ["ref", "nowiki", "gallery", "imagemap", "poem"]
        for end in ["", "/"]
    ),
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=2), max_size=30).map("".join))
def test_any_string_is_a_page(text):
    for section in parse_sections(text):
        assert section.source in text
        for title in [*section.get_article_titles(), *find_images(section)]:
            assert 0 < len(title.encode()) <= 258  # a capital can be longer than its small letter


@pytest.mark.parametrize("unit", ["{{a|", "[[a|<b><i>", "<ref>", "<!--", "=", "<nowiki>", "\n={{"])
@pytest.mark.timeout(60)
def test_two_megabytes_of_unclosed_markup(unit):
    text = "[[Before]]\n==A==\n" + unit * (2_000_000 // len(unit))
    assert find_articles(text) == ["Before"]


TITLE_PARTS = [*"aßǆ .:#_/%&~\xa0\u0301", "File", "user talk", "fr", "en", "Media", "é" * 100]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(TITLE_PARTS), max_size=6).map("".join), st.sampled_from([0, 10]))
def test_the_fast_paths_for_simple_titles_follow_the_full_rules(text, namespace):
    titles = ENGLISH.titles
    assert titles.parse(text, namespace) == titles._parse_any(text, namespace)
    expected = titles.parse_link_target(text)
    for link in parse_sections(f"[[{text}]]")[0].links:
        assert link.title == expected
