import bz2
import random
import statistics
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.dump_builder import manifest_of, page, rows_of, save, sql_dump, xml_dump
from wikidump import commands
from wikidump.analyses.sizes.display import format_statistics
from wikidump.analyses.sizes.populations import read_populations
from wikidump.analyses.sizes.statistics import describe_lengths
from wikidump.errors import UsageError, WikidumpError
from wikidump.options import IngestOptions, SizesOptions
from wikidump.store.manifest import Manifest
from wikidump.summary import format_summary

OLD, NEW = "2026-01-01", "2026-02-01"
texts = st.builds(str.__mul__, st.text("a é語😀\n&", max_size=5), st.integers(1, 300))
kinds = st.sampled_from(["article"] * 5 + ["redirect", "talk", "absent"])
histories = st.lists(st.tuples(kinds, texts, kinds, texts), min_size=150, max_size=150)


def plain_statistics(lengths):
    many = len(lengths) > 1
    quartiles = statistics.quantiles(lengths, method="inclusive") if many else [0, 0, 0]
    bins = Counter(max(2**n for n in range(40) if 2**n <= length) for length in lengths)
    return {
        "count": len(lengths),
        "mean": pytest.approx(statistics.mean(lengths)) if lengths else None,
        "median": statistics.median(lengths) if lengths else None,
        "standard_deviation": pytest.approx(statistics.stdev(lengths)) if many else None,
        "interquartile_range": quartiles[2] - quartiles[0] if lengths else None,
        "histogram": sorted(map(list, bins.items())),
    }


def in_both_units(texts):
    return {
        "characters": plain_statistics([len(text) for text in texts]),
        "bytes": plain_statistics([len(text.encode()) for text in texts]),
    }


@given(st.lists(st.integers(1, 9) | st.integers(1, 2**21)))
def test_statistics_from_counts(lengths):
    assert describe_lengths(Counter(lengths)) == plain_statistics(lengths)


def xml_of(states):
    return xml_dump(
        page(n, f"Talk:P {n}", text, ns=1)
        if kind == "talk"
        else page(n, f"P {n}", text, redirect="P 1" if kind == "redirect" else None)
        for n, (kind, text) in states.items()
        if kind != "absent"
    )


def drawn(strategy):
    """Hypothesis starts with the simplest example. A Spark run is spent on the last alone."""
    examples = []
    settings(max_examples=8, phases=[Phase.generate])(
        given(strategy)(lambda x: examples.append(x))
    )()
    return examples[-1]


def test_generated_snapshots_equal_plain_python(tmp_path, engine):
    pages, rng, out = dict(enumerate(drawn(histories), 1)), random.Random(1), str(tmp_path / "out")
    states = {OLD: {n: p[:2] for n, p in pages.items()}, NEW: {n: p[2:] for n, p in pages.items()}}
    linking, by_id, by_title = (set(rng.sample(range(1, 170), 70)) for _ in range(3))
    links = sql_dump("externallinks", {"el_from": "int"}, [(n,) for n in linking] * 2)
    files = [save(tmp_path / "testwiki-20260201-externallinks.sql", links)]
    files += [save(tmp_path / f"testwiki-{day}.xml", xml_of(states[day])) for day in states]
    ids = save(tmp_path / "ids.csv", "\n".join(["page_id", *map(str, by_id)]).encode())
    titles = save(tmp_path / "t.txt", "\n".join(f"p {n}" for n in by_title).encode())
    commands.ingest(files, out, IngestOptions(), engine)
    options = SizesOptions(pages=[ids, f"named={titles}"])
    outcome = commands.sizes(out, options, engine)

    articles = {
        day: {n: text for n, (kind, text) in own.items() if kind == "article" and text}
        for day, own in states.items()
    }
    lists = {"ids": by_id, "named": by_title}

    def membership(n):
        return n in linking, [name for name, members in lists.items() if n in members]

    columns = "page_id", "page_length", "page_bytes", "has_external_links", "populations"
    assert rows_of(out, "page_sizes", "snapshot", *columns) == [
        (day, n, len(text), len(text.encode()), *membership(n))
        for day, own in articles.items()
        for n, text in own.items()
    ]
    seen = {n: [own[n] for own in articles.values() if n in own] for n in pages}
    assert {len(each) for each in seen.values()} == {0, 1, 2}
    assert rows_of(out, "page_mean_sizes", *columns, "snapshot_count") == [
        (n, len("".join(t)) / len(t), len("".join(t).encode()) / len(t), *membership(n), len(t))
        for n, t in seen.items()
        if t
    ]
    populations = {"all articles": set(pages), "with external links": linking, **lists}
    populations |= {f"{name}, with external links": own & linking for name, own in lists.items()}
    for manifest in outcome.manifests[:2]:
        own = articles[manifest.snapshot]
        assert manifest.details["populations"] == {
            label: in_both_units([text for n, text in own.items() if n in members])
            for label, members in populations.items()
        }
        why = Counter(
            "empty" if kind == "article" else "not_articles"
            for n, (kind, _) in states[manifest.snapshot].items()
            if kind != "absent" and n not in own
        )
        assert manifest.rows_dropped == why
    shown = "\n".join(format_summary(outcome))
    assert f"paired with sql_externallinks of testwiki {NEW}" in shown
    article_count = sum(kind == "article" for n, (kind, _) in states[NEW].items() if n in by_id)
    assert f"ids.csv: {article_count} of 70 lines matched" in shown

    manual = (Path(__file__).parents[2] / "docs/sizes.md").read_text()
    example, names = manual.partition("```python")[2].partition("```")[0], {}
    exec(example.replace('"out/', f'"{out}/'), names)
    assert len(names["means"]) == outcome.manifests[2].rows_out

    again = commands.sizes(out, options, engine)
    assert len(again.unchanged) == 3
    assert list(format_statistics(again.manifests[:2])) == list(
        format_statistics(outcome.manifests[:2])
    )


def test_wikis_without_external_links_or_articles(tmp_path, engine):
    out = str(tmp_path / "out")
    dumps = {"awiki": [page(1, "A", "é😀")], "bwiki": [page(1, "Talk:B", "b", ns=1)]}
    files = [save(tmp_path / f"{w}-20260101.xml", xml_dump(p, wiki=w)) for w, p in dumps.items()]
    commands.ingest(files, out, IngestOptions(), engine)
    ids = SizesOptions(pages=save(tmp_path / "ids.txt", b"page_id\n9\n"))
    with pytest.raises(WikidumpError, match="has ids and no wiki_db column"):
        commands.sizes(out, ids, engine)
    options = SizesOptions(pages=save(tmp_path / "a.txt", b"A\n"))
    shown = "\n".join(format_summary(commands.sizes(out, options, engine)))
    columns = "page_length", "page_bytes", "has_external_links", "populations"
    assert rows_of(out, "page_sizes", *columns) == [(2, 6, None, ["a"])]
    assert '"with external links" is left out: ingest awiki-20260101-externallinks.sql.gz' in shown
    assert manifest_of(out, "page_sizes", "bwiki")["rows_dropped"] == {"not_articles": 1}
    assert not Path(out, "page_mean_sizes").exists()


def test_the_screen():
    def manifest(wiki, lengths):
        described = dict.fromkeys(["characters", "bytes"], describe_lengths(Counter(lengths)))
        details = {"populations": {"all articles": described}}
        return Manifest(table="page_sizes", wiki=wiki, snapshot=OLD, details=details)

    manifests = [manifest("awiki", [600, 700, 800, 3000]), manifest("bwiki", [])]
    lines = [" ".join(line.split()) for line in format_statistics(manifests)]
    assert lines[1:5] == ["all articles", "awiki bwiki", f"{OLD} {OLD}", "articles 4 0"]
    assert lines[6:8] == ["mean 1,275.00 -", "median 750.00 -"]
    assert lines[-4:-1] == [
        "512 to 1,023 ########## 75.0% -",
        "1,024 to 2,047 - -",
        "2,048 to 4,095 ### 25.0% -",
    ]
    assert max(map(len, format_statistics(manifests * 5))) <= 100


def test_population_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.txt", "x=y.txt", "sub/a.csv":
        save(name, b"Rome\n")
    assert list(read_populations(["a.txt", "x=y.txt", "b=sub/a.csv"])) == ["a", "x=y", "b"]
    for clash in ["a.txt", "sub/a.csv"], ["all articles=a.txt"]:
        with pytest.raises(UsageError, match="is taken"):
            read_populations(clash)
    with pytest.raises(WikidumpError, match=r"absent\.txt: there is no such file"):
        read_populations(["b=absent.txt"])


def test_a_real_wiki(shared, tmp_path, engine):
    run, out = shared / "data/mirror/furwiki/20170420", str(tmp_path)
    files = [*run.glob("*multistream.xml.bz2"), *run.glob("*externallinks*")]
    commands.ingest(list(map(str, files)), out, IngestOptions(), engine)
    [manifest] = commands.sizes(out, SizesOptions(), engine).manifests
    root = ElementTree.fromstring(bz2.decompress(files[0].read_bytes()))
    articles = {
        int(each.findtext("{*}id")): text
        for each in root.iterfind("{*}page")
        if each.findtext("{*}ns") == "0" and each.find("{*}redirect") is None
        if (text := each.findtext("{*}revision/{*}text"))
    }
    linking = {row["el_from"] for row in rows_of(out, "sql_externallinks")} & set(articles)
    assert 0 < len(linking) < len(articles)
    assert manifest.details["populations"] == {
        "all articles": in_both_units(articles.values()),
        "with external links": in_both_units([articles[n] for n in linking]),
    }
