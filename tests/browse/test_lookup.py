import shutil

import pytest

from tests.browse.tables import LINKS, publish_pages, publish_solar_wiki, publish_table
from wikidump.browse import lookup
from wikidump.browse.results import Section, Topic
from wikidump.errors import WikidumpError
from wikidump.options import Selection

EARTH = [
    Section(
        0,
        None,
        [Topic("Sun", "Q1", 1.5, 3), Topic("Moon", "Q3", 0.5, 1), Topic("Theia", None, None, 2)],
        0,
        ["Blue_Marble.jpg"],
    ),
    Section(2, "Orbit_&_tilt", [Topic("Sun", "Q1", 0.25, 1), Topic("Stub", None, None, 9)], 0, []),
    Section(5, "Gallery", [], 0, ["Blue_Marble.jpg"]),
]
SUN = [("Moon", "Origin", 3.0, 1), ("Earth", None, 1.5, 3), ("AC/DC?", None, 1.5, 1)]


@pytest.mark.parametrize("rules", ["default", "as-published"])
def test_both_rule_sets_give_the_same_results(tmp_path, rules):
    out = publish_solar_wiki(tmp_path, rules)
    [earth] = lookup.find_article(out, "Earth")
    assert (earth.qid, earth.sections, earth.notes) == ("Q2", EARTH, [])
    for top in 1, 2, 3:
        [sun] = lookup.find_topic(out, "Q1", top=top)
        listed = [(m.page_title, m.section_title, m.score, m.links) for m in sun.sections]
        assert (sun.title, sun.links, listed) == ("Sun", 6, SUN[:top])


@pytest.mark.parametrize(
    "query",
    [
        " earth ",
        "[[Earth]]",
        "terra",
        "q2",
        "https://en.wikipedia.org/wiki/Earth#Orbit",
        "en.m.wikipedia.org/w/index.php?title=Terra&oldid=5",
        "https://www.wikidata.org/wiki/Q2",
    ],
)
def test_query_formats(out, query):
    for [found] in lookup.find_article(out, query), lookup.find_topic(out, query):
        assert (found.title, found.url) == ("Earth", "https://en.wikipedia.org/wiki/Earth")
        assert found.redirected_from == ("Terra" if "erra" in query else None)


def test_top_limits_each_section(out):
    lead = lookup.find_article(out, "Earth", top=1)[0].sections[0]
    assert ([topic.title for topic in lead.topics], lead.more_topics) == (["Sun"], 2)


def test_a_red_link_is_a_topic_without_a_score(out):
    [theia] = lookup.find_topic(out, "theia")
    assert [(m.url, m.score) for m in theia.sections] == [
        ("https://en.wikipedia.org/wiki/Earth", None),
        ("https://en.wikipedia.org/wiki/Moon#Origin", None),
    ]


@pytest.mark.parametrize(
    ("find", "query", "message"),
    [
        (lookup.find_article, "Eart", "Did you mean:\n  Earth"),
        (lookup.find_article, "MOON", "Did you mean:\n  Moon"),
        (lookup.find_article, "mars", r"Did you mean:\n  Mars \(planet\)"),
        (lookup.find_article, "Xylophone", "no similar title"),
        (lookup.find_article, "Category:Earth", "other namespaces have no topics"),
        (
            lookup.find_article,
            "Broken",
            'Broken redirects to "Nowhere", which is not an article here',
        ),
        (lookup.find_article, "Twice", 'Twice redirects to "Terra", which is not an article here'),
        (lookup.find_article, "", "Pass the title of an article"),
        (lookup.find_article, "a\udcff", "Pass the title of an article"),
        (lookup.find_topic, "Son", "Did you mean:\n  Sun"),
        (lookup.find_topic, "Mars (planet)", "The article exists, but no kept section links to it"),
        (lookup.find_topic, "Q99", "Check the QID"),
    ],
)
def test_not_found_error_has_a_remedy(out, find, query, message):
    with pytest.raises(WikidumpError, match=message):
        find(out, query)


def test_article_without_kept_sections(out):
    [stub] = lookup.find_article(out, "Stub")
    assert stub.sections == []
    assert stub.notes[0].startswith("Stub has no topics: the filters")


def test_empty_text_is_given_as_the_cause(out):
    [note] = lookup.find_article(out, "Mars (planet)")[0].notes
    assert note.startswith("Mars (planet) has no topics: its text is empty in the dump")


def test_topics_scored_by_title_have_no_qids(tmp_path):
    out = publish_solar_wiki(tmp_path, "by-title")
    assert lookup.find_topic(out, "Theia")[0].sections[0].score == 0.1
    with pytest.raises(WikidumpError, match="have no QIDs: pass a title"):
        lookup.find_topic(out, "Q1")


def test_without_topics_table(tmp_path):
    publish_pages(tmp_path)
    assert f"wikidump topics {tmp_path}" in lookup.find_article(tmp_path, "Terra")[0].notes[0]
    with pytest.raises(WikidumpError, match="no topics yet"):
        lookup.find_topic(tmp_path, "Sun")


def test_without_pages_table(tmp_path):
    shutil.rmtree(publish_solar_wiki(tmp_path) / "pages")
    assert lookup.find_article(tmp_path, "earth")[0].sections == EARTH


def test_a_redirect_outside_the_ingested_part(tmp_path):
    page = {"page_id": 70, "page_namespace": 0, "page_title": "Sol", "page_is_redirect": 1}
    redirect = {"rd_from": 70, "rd_namespace": 0, "rd_title": "Sun", "rd_interwiki": ""}
    publish_table(publish_solar_wiki(tmp_path), "sql_page", [page], snapshot="2026-01-03")
    publish_table(tmp_path, "sql_redirect", [redirect], snapshot="2026-01-03")
    assert lookup.find_topic(tmp_path, "Sol")[0].qid == "Q1"


def test_several_wikis_and_dates(tmp_path):
    publish_solar_wiki(tmp_path, snapshot="2025-01-01", links=LINKS[:1])
    publish_solar_wiki(tmp_path)
    publish_solar_wiki(tmp_path, wiki="frwiki")
    publish_pages(tmp_path, snapshot="2026-06-01")

    def find_snapshots(query, **selection):
        found = lookup.find_article(tmp_path, query, Selection(**selection))
        return [f"{article.wiki} {article.snapshot}" for article in found]

    assert find_snapshots("Earth") == ["enwiki 2026-01-01", "frwiki 2026-01-01"]
    assert find_snapshots("Earth", wikis="frwiki") == ["frwiki 2026-01-01"]
    assert find_snapshots("https://fr.m.wikipedia.org/wiki/Earth") == ["frwiki 2026-01-01"]
    assert find_snapshots("Earth", snapshot="20250101") == ["enwiki 2025-01-01"]
    assert len(lookup.list_tables(tmp_path, Selection(wikis="enwiki"))) == 7
    with pytest.raises(WikidumpError, match="for dewiki; it has enwiki 2025-01-01"):
        find_snapshots("Earth", wikis="dewiki")
    with pytest.raises(WikidumpError, match="only for enwiki 2025-01-01"):
        lookup.list_tables(tmp_path, Selection(wikis="dewiki"))


def test_stale_and_partial_tables_are_noted(tmp_path):
    publish_pages(publish_solar_wiki(tmp_path, partial=True))
    stale, partial = lookup.find_article(tmp_path, "Earth")[0].notes
    assert "is older than the table `pages`" in stale
    assert "is partial" in partial
    assert lookup.find_topic(tmp_path, "Sun")[0].notes == [stale, partial]


def test_quotes_in_a_title_and_a_very_large_top(tmp_path):
    title = 'L\'été_"$top"_?_--'
    links = [(title, 0, None, title, 1.0, 2)]
    out = publish_solar_wiki(tmp_path, links=links, ids={title: 1})
    [article] = lookup.find_article(out, title, top=10**30)
    assert article.sections[0].topics == [Topic(title, "Q1", 1.0, 2)]
    assert lookup.find_topic(out, title, top=10**30)[0].links == 2
