"""Section topics against a plain Python calculation on a generated wiki, which no parser reads."""

import math
import random
from collections import Counter, defaultdict

import pytest

import wikidump
from tests.dump_builder import page, page_props, rows_of, save, xml_dump

ARTICLE_COUNT = 300
TITLES = {page_id: f"Topic {page_id}" for page_id in range(1, ARTICLE_COUNT + 1)}
# Every seventh article has no QID, and pages 1 and 2 share one.
QIDS = {page_id: f"Q{max(2, page_id)}" for page_id in TITLES if page_id % 7}
LINK_FORMS = [
    "[[Topic {}]]",
    "[[topic_{}|label]]",
    "[[ Topic {}#Part ]]s",
    "[[:Topic {}]]",
    "[[Alias {}]]",
    "{{{{Box|key=[[Topic {}]]}}}}",
    "<ref>[[Topic {}]]</ref>",
    "[[File:A.jpg|thumb|See [[Topic {}]]]]",
]
NON_LINK_FORMS = [
    "<!-- [[Topic {}]] -->",
    "<nowiki>[[Topic {}]]</nowiki>",
    "[[Category:Topic {}]]",
    "[[Talk:Topic {}]]",
    "[[#Topic {}]]",
]
PADDING = "word " * 100


def generate_section(rng, index):
    """Return the wikitext, and the ids of the topics. An id past ARTICLE_COUNT is a red link."""
    targets = [int(rng.paretovariate(0.4)) % 400 + 1 for _ in range(rng.randrange(12))]
    parts = [rng.choice(LINK_FORMS[: 8 if n in TITLES else 4]).format(n) for n in targets]
    parts += [form.format(rng.randrange(1, 9)) for form in rng.sample(NON_LINK_FORMS, 2)]
    if not index:
        return " ".join(parts), targets
    heading, kind = f"\n== Part {index} ==\n", rng.choice(["kept"] * 4 + ["short", "list"])
    if kind == "short":
        return heading + "[[Topic 1]]", []
    parts.insert(rng.randrange(len(parts)), "\n=== Subsection ===\n")
    if kind == "list":
        return f"{heading}{PADDING}{' '.join(parts)}\n* item", []
    return heading + PADDING + " ".join(parts), targets


@pytest.fixture(scope="module")
def wiki(spark, tmp_path_factory):
    """The ingested tables, and the link count by page id, section index and topic id."""
    rng, directory = random.Random(1), tmp_path_factory.mktemp("scores")
    pages, counts = [], Counter()
    for page_id, title in TITLES.items():
        sections = [generate_section(rng, index) for index in range(rng.randint(1, 5))]
        # The comment makes the dump large enough for several batches and tasks.
        wikitext = f"<!-- {rng.randbytes(15_000).hex()} -->" + "".join(s for s, _ in sections)
        pages += [page(page_id, title, wikitext)]
        pages += [page(1000 + page_id, f"Alias {page_id}", redirect=title)]
        for index, (_, targets) in enumerate(sections):
            counts.update((page_id, index, target) for target in targets)
    save(directory / "in/testwiki-20260101-pages-articles.xml", xml_dump(pages))
    save(directory / "in/testwiki-20260101-page_props.sql", page_props(QIDS))
    wikidump.ingest(directory / "in", directory / "out", spark=spark)
    return directory / "out", counts


def compute_expected_rows(counts, level, by_title):
    qids = {} if by_title else QIDS

    def get_document(page_id, index):
        return (page_id, index) if level == "section" else qids.get(page_id, page_id)

    def get_term(target):
        return target if by_title else qids.get(target)

    documents = defaultdict(Counter)
    for (page_id, index, target), count in counts.items():
        if term := get_term(target):
            documents[get_document(page_id, index)][term] += count
    frequencies = Counter(term for terms in documents.values() for term in terms)
    rows = {}
    for (page_id, index, target), count in counts.items():
        score = None
        if term := get_term(target):
            terms = documents[get_document(page_id, index)]
            score = terms[term] / terms.total() * math.log(len(documents) / frequencies[term])
        rows[page_id, index, f"Topic_{target}", qids.get(target), count] = score
    return rows


@pytest.mark.parametrize(
    ("level", "by_title", "max_frequency_files"),
    [("section", False, 8), ("section", True, 0), ("article", False, 0), ("article", True, 8)],
)
def test_scores(wiki, spark, monkeypatch, level, by_title, max_frequency_files):
    monkeypatch.setattr("wikidump.pipeline.runner.MAX_BUFFERED_LINKS", 100)
    monkeypatch.setattr("topics.job.MAX_FREQUENCY_FILES", max_frequency_files)
    out, counts = wiki
    wikidump.topics(out, spark=spark, level=level, by_title=by_title)
    columns = "page_id", "section_index", "topic_title", "topic_qid", "topic_count", "topic_score"
    rows = rows_of(out, "section_topics", *columns)
    expected = compute_expected_rows(counts, level, by_title)
    assert len(rows) == len(expected) > 2000
    assert {row[:5]: row[5] for row in rows} == pytest.approx(expected, abs=1e-12)
