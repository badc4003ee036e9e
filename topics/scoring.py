"""TF-IDF. A document is a section, or a page at the article level. A term is a QID or a title.

Each file of unscored topics holds whole documents, so only document frequencies span files.
"""

import pyarrow as pa
import pyarrow.compute as pc

from topics.rules import Rules
from wikidump.store import parquet, schemas

KEYS = [("wiki", pa.string()), ("term", pa.string())]
TOPIC_COLUMNS = [field for field in schemas.SECTION_TOPICS if field.name != "topic_score"]
UNSCORED = pa.schema([*KEYS, ("document_id", pa.string()), *TOPIC_COLUMNS])
FREQUENCIES = pa.schema([*KEYS, ("document_count", pa.int64())])
ANY_TERM = ""  # its document frequency is the number of documents that have a term


def count_topics(sections: pa.Table, topics: pa.Table) -> pa.Table:
    """Join each section's `links` to `topics` on `target`, and count by section and topic."""
    lists = sections["links"]
    links = pa.table({"section": pc.list_parent_indices(lists), "target": pc.list_flatten(lists)})
    keys = ["section", "topic_title", "topic_qid", "status"]
    groups = join_left(links, topics, "target").group_by(keys, use_threads=False)
    counts = groups.aggregate([([], "count_all")]).rename_columns({"count_all": "topic_count"})
    return counts.sort_by("section")


def has_merged_documents(rules: Rules) -> bool:
    """Whether pages that share a QID form one document, which can then span tasks and wikis."""
    return rules.requires_qids or rules.options.level == "article"


def add_documents(counts: pa.Table, sections: pa.Table, rules: Rules, by_title: bool) -> pa.Table:
    """Rows of UNSCORED, from the result of `count_topics`."""
    ids = pc.binary_join_element_wise(rules.site.wiki, sections["page_id"].cast("string"), "|")
    if has_merged_documents(rules):
        ids = pc.coalesce(sections["page_qid"], ids)
    if rules.options.level == "section":
        ids = pc.binary_join_element_wise(ids, sections["section_index"].cast("string"), "|")
    rows = sections.drop_columns("links").append_column("document_id", ids).take(counts["section"])
    for name in "topic_title", "topic_qid", "topic_count":
        rows = rows.append_column(name, counts[name])
    rows = rows.append_column("term", rows["topic_title" if by_title else "topic_qid"])
    return rows.append_column("wiki", pa.repeat(rules.site.wiki, len(rows)))


def count_document_frequencies(topics: pa.Table) -> pa.Table:
    """Rows of FREQUENCIES: the number of each wiki's documents that have each term."""
    terms = topics.select(["wiki", "term", "document_id"]).drop_null()
    any_term = terms.set_column(1, "term", pa.repeat(ANY_TERM, len(terms)))
    groups = pa.concat_tables([terms, any_term]).group_by(["wiki", "term"], use_threads=False)
    return groups.aggregate([("document_id", "count_distinct")]).rename_columns(FREQUENCIES.names)


def compute_scores(topics: pa.Table, frequencies: pa.Table) -> pa.ChunkedArray:
    """For each row, term_count / document_length × ln(corpus_size / document_frequency)."""
    documents = topics["document_id"].combine_chunks().dictionary_encode().indices  # joins faster
    rows = topics.select(["wiki", "term", "topic_count"]).append_column("document", documents)
    term_counts = sum_by(rows.drop_null(), ["document", "term"], "topic_count", "term_count")
    lengths = sum_by(term_counts, ["document"], "term_count", "document_length")
    by_term = sum_by(frequencies, ["wiki", "term"], "document_count", "document_frequency")
    any_term = frequencies.filter(pc.field("term") == ANY_TERM)
    corpus_sizes = sum_by(any_term, ["wiki"], "document_count", "corpus_size")

    rows = rows.append_column("row", pa.arange(0, len(rows)))
    rows = join_left(rows, join_left(term_counts, lengths, "document"), "document", "term")
    rows = join_left(rows, join_left(by_term, corpus_sizes, "wiki"), "wiki", "term")
    tf = pc.divide(rows["term_count"].cast("float64"), rows["document_length"])
    idf = pc.ln(pc.divide(rows["corpus_size"].cast("float64"), rows["document_frequency"]))
    return pc.multiply(tf, idf).take(pc.sort_indices(rows["row"]))


def join_left(left: pa.Table, right: pa.Table, *keys: str) -> pa.Table:
    return left.join(right, list(keys), join_type="left outer", use_threads=False)


def sum_by(rows: pa.Table, keys: list[str], column: str, name: str) -> pa.Table:
    sums = rows.group_by(keys, use_threads=False).aggregate([(column, "sum")])
    return sums.rename_columns({f"{column}_sum": name})


def write_frequencies(directory: str, task_index: int, uri: str) -> None:
    """The task that counts one file's document frequencies."""
    topics = parquet.open_parquet(uri).read(["wiki", "term", "document_id"], use_threads=False)
    frequencies = count_document_frequencies(topics)
    parquet.write_file(f"{directory}/{task_index:05}.parquet", FREQUENCIES, [frequencies])


def write_scores(
    rules: type[Rules], frequency_files: list[str], outputs: dict[str, str], index: int, uri: str
) -> None:
    """The task that scores one file. `outputs` has each wiki's directory."""
    topics = parquet.open_parquet(uri).read(use_threads=False)
    terms = pa.concat_arrays([topics["term"].unique(), pa.array([ANY_TERM])])
    frequencies = parquet.read_matching_rows(frequency_files, "term", terms, FREQUENCIES.names)
    rows = rules.format_rows(
        topics.append_column("topic_score", compute_scores(topics, frequencies))
    )
    for wiki in rows["wiki"].unique().to_pylist():
        path = f"{outputs[wiki]}/{index:05}.parquet"
        parquet.write_file(path, schemas.SECTION_TOPICS, [rows.filter(pc.field("wiki") == wiki)])
