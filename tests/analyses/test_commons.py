import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.browse.tables import publish_table
from tests.dump_builder import rows_of, save, sql_dump
from wikidump import commands
from wikidump.analyses.commons import icons
from wikidump.analyses.commons.exclude_lists import FILE_COLUMNS, resolve_exclude_lists
from wikidump.analyses.commons.inputs import require_current_categorylinks
from wikidump.errors import WikidumpError
from wikidump.lists.pages import PageFinder
from wikidump.lists.user_list import UserList
from wikidump.options import CommonsOptions, IngestOptions
from wikidump.progress import Progress
from wikidump.site.site import FILE, Site
from wikidump.spark.engine import Engine
from wikidump.store.warehouse import Warehouse

PAGE = ["page_id", "page_namespace", "page_title", "page_is_redirect"]
OLD_COLUMNS = {
    "imagelinks": ["il_from", "il_to"],
    "pagelinks": ["pl_from", "pl_title", "pl_namespace"],
    "categorylinks": ["cl_from", "cl_to", "cl_type"],
}
NUMBER = re.compile(r".*(?:id|namespace|redirect|from|pages?)")
SCHEMA_VERSIONS = {"awiki": "before", "dewiki": "during", "cwiki": "after"}
FILES = ["Plain.jpg", "Two_words.jpg", "Maple.png", "Old_MAP2.png", "É_l'a.jpg", "Listed.jpg"]
SITELINKS = {
    ("enwiki", "Rome"): True,
    ("enwiki", "Dune: Part Two"): True,
    ("frwiki", "Kategorie:X"): True,
    ("dewiki", "Kategorie:X"): False,
    ("enwiki", "Category:X"): False,
    ("commonswiki", "Rome"): False,
}


def build_tuple_lists(*parts, most=4):
    return st.lists(st.tuples(*parts), max_size=most, unique=True)


file, category, number = (
    st.sampled_from(FILES),
    st.sampled_from(["A_b", "Help:c"]),
    st.integers(0, 7),
)
rank = st.sampled_from(["normal", "preferred", "deprecated"])
wiki_cases = st.fixed_dictionaries(
    {
        # Each page's namespace, whether it is a redirect, and whether it has an item.
        "pages": st.lists(
            st.sampled_from([(0, 0, 1)] * 9 + [(0, 0, 0), (0, 1, 1), (1, 0, 1)]),
            min_size=7,
            max_size=7,
        ),
        "uses": st.dictionaries(file, st.integers(2, 8), max_size=2),
        "leads": build_tuple_lists(
            number, st.sampled_from(["page_image", "page_image_free", "other"]), file
        ),
        "links": build_tuple_lists(number, st.sampled_from([0, 0, 1]), number, most=12),
        "local": st.sets(file, max_size=1),
    }
)
cases = st.fixed_dictionaries(
    {
        "files": st.fixed_dictionaries(
            dict.fromkeys(FILES, st.sampled_from([(6, 0)] * 6 + [(6, 1), (0, 0)]))
        ),
        "sizes": st.dictionaries(category, st.sampled_from([3, 99_999, 100_000]), min_size=1),
        "members": build_tuple_lists(file, category, most=8),
        "items": st.lists(
            st.tuples(
                build_tuple_lists(file, rank),
                build_tuple_lists(category, rank),
                build_tuple_lists(st.sampled_from(list(SITELINKS)), most=2),
            ),
            max_size=4,
        ),
        "wikis": st.fixed_dictionaries(dict.fromkeys(SCHEMA_VERSIONS, wiki_cases)),
    }
)


@dataclass
class Dataset:
    """Many cases as one set of wikis. A case's number is in its titles and ids."""

    tables: dict  # rows by wiki and table; a link is (source, namespace, title)
    items: list

    @classmethod
    def from_cases(cls, cases):
        dataset = cls(defaultdict(list), [])
        for n, case in enumerate(cases, 1):
            dataset.add_commons(n, case)
            for wiki, wiki_case in case["wikis"].items():
                dataset.add_wiki(n, wiki, wiki_case)
        return dataset

    def add_commons(self, n, case):
        ids = {name: 100 * n + index for index, name in enumerate(FILES)}
        for name, (namespace, redirect) in case["files"].items():
            self.tables["commonswiki", "page"] += [(ids[name], namespace, f"{n}_{name}", redirect)]
        self.tables["commonswiki", "category"] += [
            (f"{c}_{n}", s) for c, s in case["sizes"].items()
        ]
        members = [(ids[name], 14, f"{c}_{n}") for name, c in case["members"]]
        self.tables["commonswiki", "categorylinks"] += members
        for images, categories, sitelinks in case["items"]:
            claims = {
                "P18": [(f"{n}_{name}", rank) for name, rank in images],
                "P373": [(f"{c}_{n}", rank) for c, rank in categories],
            }
            self.items.append((f"Q{len(self.items) + 1}", claims, dict(s for (s,) in sitelinks)))

    def add_wiki(self, n, wiki, case):
        first, props = 100 * n, self.tables[wiki, "page_props"]
        for page_id, (namespace, redirect, has_item) in enumerate(case["pages"], first):
            self.tables[wiki, "page"] += [(page_id, namespace, f"P{page_id}", redirect)]
            props += [(page_id, "wikibase_item", f"Q{page_id}")] * has_item
        self.tables[wiki, "page"] += [(first + 50, 6, f"{n}_{name}", 0) for name in case["local"]]
        if wiki == "cwiki":  # Here some File pages only describe a file on Commons.
            self.tables[wiki, "image"] += [(f"{n}_{name}",) for name in case["local"] if n % 2]
        props += [(first + page, prop, f"{n}_{name}") for page, prop, name in case["leads"]]
        for name, count in case["uses"].items():
            self.tables[wiki, "imagelinks"] += [(first + p, 6, f"{n}_{name}") for p in range(count)]
        links = [(first + source, ns, f"P{first + to}") for source, ns, to in case["links"]]
        self.tables[wiki, "pagelinks"] += links

    def save(self, directory, schema_versions):
        for wiki, schema_version in schema_versions.items():
            wiki_tables = {
                name: rows for (owner, name), rows in self.tables.items() if owner == wiki
            }
            for name, (columns, rows) in as_tables(wiki_tables, schema_version).items():
                types = {c: "int" if NUMBER.fullmatch(c) else "blob" for c in columns}
                save(directory / f"{wiki}-20260101-{name}.sql", sql_dump(name, types, rows))
        entities = ",\n".join(json.dumps(build_entity(*item)) for item in self.items)
        save(directory / "wikidata-20260105-all.json", f"[\n{entities}\n]\n".encode())


def build_entity(item, claims, sitelinks):
    def build_statement(name, rank):
        return {"mainsnak": {"datavalue": {"value": name.replace("_", " ")}}, "rank": rank}

    return {
        "id": item,
        "claims": {
            key: [build_statement(*each) for each in values] for key, values in claims.items()
        },
        "sitelinks": {site: {"title": title} for site, title in sitelinks.items()},
    }


def as_tables(wiki_tables, schema_version):
    """In the middle of the move, a row has its title, its id or both."""
    columns = {"page": PAGE, "category": ["cat_title", "cat_pages"], "image": ["img_name"]}
    columns["page_props"] = ["pp_page", "pp_propname", "pp_value"]
    tables = {name: (columns[name], rows) for name, rows in wiki_tables.items() if name in columns}
    targets = {}
    for name in wiki_tables.keys() & OLD_COLUMNS.keys():
        target_id, rows = OLD_COLUMNS[name][0][:3] + "target_id", []
        for n, (source, namespace, title) in enumerate(wiki_tables[name]):
            values = source, title, "file" if name == "categorylinks" else namespace
            row = dict(zip(OLD_COLUMNS[name], values, strict=False))
            row[target_id] = targets.setdefault((namespace, title), len(targets) + 1)
            if schema_version == "during":
                row |= [{}, {target_id: None}, {target_id: 0}, {OLD_COLUMNS[name][1]: ""}][n % 4]
            rows.append(row)
        removed = {"before": [target_id], "after": ["il_to", "cl_to", "pl_title", "pl_namespace"]}
        kept = [
            c for c in [target_id, *OLD_COLUMNS[name]] if c not in removed.get(schema_version, [])
        ]
        tables[name] = kept, [[row[c] for c in kept] for row in rows]
    if schema_version != "before":
        rows = [(number, *target) for target, number in targets.items()]
        tables["linktarget"] = ["lt_id", "lt_namespace", "lt_title"], rows
    return tables


def compute_expected_signals(dataset, wikis, listed):
    """The rows by page id, and the excluded files by reason. Every wiki here is small."""
    tables, overused = dataset.tables, set()
    p18, p373, containers = defaultdict(set), defaultdict(set), defaultdict(set)
    for wiki in wikis:
        main = {row[0]: row for row in tables[wiki, "page"] if row[1] == 0}
        local = {
            title for _, ns, title, redirect in tables[wiki, "page"] if ns == 6 and not redirect
        }
        if (wiki, "image") in tables:
            local = {title for (title,) in tables[wiki, "image"]}
        uses = Counter(title for source, _, title in tables[wiki, "imagelinks"] if source in main)
        overused |= {title for title, count in uses.items() if count > 4} - local
        incoming = Counter(link[1:] for link in tables[wiki, "pagelinks"])
        items = {p: v for p, name, v in tables[wiki, "page_props"] if name == "wikibase_item"}
        for page, name, image in tables[wiki, "page_props"]:
            is_article = page in main and not main[page][3] and page in items
            if name in ("page_image", "page_image_free") and is_article and image not in local:
                containers[image].add((items[page], wiki, incoming[0, main[page][2]]))
    sizes = dict(tables["commonswiki", "category"])
    for item, claims, sitelinks in dataset.items:
        for name, rank in claims["P18"]:
            p18[name] |= {item} if rank != "deprecated" else set()
        for name, rank in claims["P373"] if any(map(SITELINKS.get, sitelinks.items())) else ():
            for source, _, title in tables["commonswiki", "categorylinks"]:
                if title == name and rank != "deprecated" and sizes.get(name, 10**5) < 10**5:
                    p373[source].add((item, sizes[name]))
    rows, dropped = {}, Counter()
    for page_id, namespace, title, redirect in tables["commonswiki", "page"]:
        signals = [
            sorted(values) or None for values in (p18[title], p373[page_id], containers[title])
        ]
        reasons = {
            "named_as_icons": "map" in re.findall(r"[^\W\d_]+", title.lower()),
            "overused": title in overused,
            "listed": title in listed or page_id in listed,
            "without_signal": not any(signals),
        }
        if namespace == 6 and not redirect and any(reasons.values()):
            dropped[next(reason for reason in reasons if reasons[reason])] += 1
        elif namespace == 6 and not redirect:
            rows[page_id] = title, *signals
    return rows, dropped


def read_signals(out):
    def to_tuples(structs):
        return structs and [tuple(struct.values()) for struct in structs]

    rows = rows_of(out, "commons_signals")
    assert len({row["page_id"] for row in rows}) == len(rows)
    return {
        row["page_id"]: (
            row["page_title"],
            row["reverse_p18"],
            to_tuples(row["reverse_p373"]),
            to_tuples(row["container_page_qids"]),
        )
        for row in rows
    }


@pytest.fixture(scope="module")
def dataset():
    examples = []
    collect = given(cases)(lambda case: examples.append(case))
    settings(max_examples=120, phases=[Phase.generate])(collect)()
    return Dataset.from_cases(examples)


@pytest.mark.parametrize(
    ("schema_version", "wikis", "is_large"),
    [("during", [], False), ("after", ["cwiki"], True)],
)
def test_signals_equal_the_reference_implementation(
    dataset, tmp_path, engine, monkeypatch, schema_version, wikis, is_large
):
    out = str(tmp_path / "out")
    dataset.save(tmp_path / "dumps", {"commonswiki": schema_version, **SCHEMA_VERSIONS})
    commands.ingest([str(tmp_path / "dumps")], out, IngestOptions(), engine)
    listed = [f"{n}_Listed.jpg" for n in range(0, 120, 2)] + list(range(100, 3000, 100))
    lines = "\n".join(str(each).replace("_", " ") for each in listed)
    options = CommonsOptions(wikis=wikis, exclude=save(tmp_path / "list.txt", lines.encode()))
    if is_large:  # planned as for a large input
        monkeypatch.setattr("wikidump.spark.tuning.SMALL_INPUT_BYTES", 0)
    [manifest] = commands.commons(out, options, engine).manifests

    rows, dropped = compute_expected_signals(dataset, wikis or SCHEMA_VERSIONS, set(listed))
    assert len(dropped) == 4
    assert all(any(len(row[signal] or ()) > 1 for row in rows.values()) for signal in (1, 2, 3))
    assert read_signals(out) == rows
    assert (manifest.rows_in, manifest.rows_dropped) == (len(rows) + dropped.total(), dropped)
    assert manifest.details["list_matches"][0]["first_unmatched"] == "line 1"
    assert commands.commons(out, options, engine).unchanged == {manifest.id}


def test_commons_without_files_gives_an_empty_table(dataset, tmp_path, engine, monkeypatch):
    monkeypatch.setattr("wikidump.spark.tuning.SMALL_INPUT_BYTES", 0)  # prunes an empty query
    out, tables = str(tmp_path / "out"), {**dataset.tables, ("commonswiki", "page"): []}
    Dataset(tables, dataset.items).save(tmp_path / "in", {"commonswiki": "after", "awiki": "after"})
    commands.ingest([str(tmp_path / "in")], out, IngestOptions(), engine)
    [manifest] = commands.commons(out, CommonsOptions(), engine).manifests
    assert (manifest.rows_in, manifest.rows_out, manifest.rows_dropped) == (0, 0, {})


def test_a_real_wiki_and_real_items(shared, tmp_path, engine):
    """Commons itself is synthetic here, of every file that the real data names."""
    run, out = shared / "data/mirror/furwiki/20170420", str(tmp_path / "out")
    real = [*run.glob("*.sql.gz"), shared / "data/enwiki-20210701/wikidata-20210705-all.json.bz2"]
    commands.ingest(list(map(str, real)), out, IngestOptions(), engine)
    p18 = defaultdict(list)
    for item, images in rows_of(out, "wikidata_items", "item_id", "images"):
        for image in images:
            p18[image].append(item)
    pages = rows_of(out, "sql_page", *PAGE)
    main = {page_id for page_id, namespace, _, _ in pages if namespace == 0}
    local = {title for _, namespace, title, redirect in pages if namespace == 6 and not redirect}
    uses = Counter(to for p, to in rows_of(out, "sql_imagelinks", "il_from", "il_to") if p in main)
    plain = [name for name in uses if not re.search("(?i)flag|map|disambig|regions|defa", name)]
    files = [(n, 6, name, 0) for n, name in enumerate([*p18, *plain], 1)]
    tables = {"page": files, "category": [("Gandalf", 1)], "categorylinks": [(1, 14, "Gandalf")]}
    for name, (columns, rows) in as_tables(tables, "before").items():
        types = {c: "int" if NUMBER.fullmatch(c) else "blob" for c in columns}
        save(tmp_path / f"commons/commonswiki-20210701-{name}.sql", sql_dump(name, types, rows))
    commands.ingest([str(tmp_path / "commons")], out, IngestOptions(), engine)

    [manifest] = commands.commons(out, CommonsOptions(), engine).manifests
    assert manifest.rows_dropped["overused"] == sum(uses[n] > 4 for n in set(plain) - local) > 0
    found = {title: items for title, items, _, _ in read_signals(out).values() if items}
    assert found == p18
    assert read_signals(out)[1][2] == [("Q177499", 1)]


def test_icon_words_match_whole_words_in_any_case(spark):
    icon = ["Flag_of_Peru.svg", "Dataset-MAP.png", "Map2.png", "No_free_image.svg", "ImageNA.gif"]
    icon += ["Falta_imagem_aves.svg", "Replace-this-image_(male).svg"]
    other = ["Maple.jpg", "Flagstaff.jpg", "Mapúa.jpg", "Bitmap.png", "NoXfreeXimage.svg"]
    names = spark.createDataFrame([(name,) for name in icon + other], "title string")
    assert [
        row.title for row in names.where(names.title.rlike(icons.read_icon_pattern())).collect()
    ] == icon


@pytest.mark.parametrize(
    ("articles", "limit"),
    [(0, 4), (13_333, 4), (13_334, 5), (20_000, 6), (50_000, 15), (50_001, 16), (500_000, 30)],
)
def test_the_limit_grows_with_the_wiki(articles, limit):
    assert icons.compute_use_limit(articles) == limit


def test_one_error_names_every_missing_file(dataset, tmp_path):
    engine, out = Engine(Progress()), str(tmp_path / "out")
    dataset.save(tmp_path, {"commonswiki": "after", **SCHEMA_VERSIONS})
    missing = re.compile(r"awiki.*page_props|(?:commons|de)wiki.*linktarget|commons.*category\.")
    files = [str(path) for path in tmp_path.glob("*.sql") if not missing.match(path.name)]
    commands.ingest(files, out, IngestOptions(), engine)
    with pytest.raises(WikidumpError) as error:
        commands.commons(out, CommonsOptions(), engine)
    assert str(error.value).splitlines()[1:-1] == [
        f"  {names}: wikidump download {wiki} --for commons -o DIR"
        for wiki, names in {
            "commonswiki": "commonswiki-20260101-category.sql.gz, "
            "commonswiki-20260101-linktarget.sql.gz",
            "wikidatawiki": "wikidata-DATE-all.json.bz2",
            "awiki": "awiki-20260101-page_props.sql.gz",
            "dewiki": "dewiki-20260101-linktarget.sql.gz",
        }.items()
    ]
    with pytest.raises(WikidumpError, match="for commonswiki 2020-01-01; it has"):
        commands.commons(out, CommonsOptions(snapshot="2020-01-01"), engine)
    with pytest.raises(WikidumpError, match=r"commonswiki-DATE-page\.sql\.gz"):
        commands.commons(str(tmp_path), CommonsOptions(), engine)


def resolve_file_list(directory, text):
    row = {"page_id": 7, "page_namespace": 6, "page_title": "É_b.svg", "page_is_redirect": 0}
    page = publish_table(directory, "sql_page", [row, row])
    finder = PageFinder(Warehouse(directory), [page], Site.from_wiki_name("commonswiki"), FILE)
    path = save(directory / "list.txt", text.encode())
    return resolve_exclude_lists([UserList("--exclude", path, FILE_COLUMNS)], finder)


@pytest.mark.parametrize(
    "text",
    [
        "é b.svg",
        "File:É_b.svg",
        "[[Image:É b.svg|thumb]]",
        "https://commons.wikimedia.org/wiki/File:%C3%89_b.svg",
        "https://upload.wikimedia.org/wikipedia/commons/a/ab/%C3%89_b.svg",
        '"number","title","pageid","namespace"\n"1","É_b.svg","8","File"',
    ],
)
def test_exclude_list_formats(tmp_path, text):
    assert resolve_file_list(tmp_path, text)[0] == {"É_b.svg"}


def test_exclude_list_must_match(tmp_path):
    titles, [matches] = resolve_file_list(tmp_path, "7\nB.svg\né b.svg")
    assert (titles, matches["matched_count"], matches["line_count"]) == ({"É_b.svg"}, 2, 3)
    for text in "B.svg\n8", "ns,title\n14,É_b.svg":
        with pytest.raises(WikidumpError, match=r"list\.txt: no line matched in commonswiki"):
            resolve_file_list(tmp_path, text)


@pytest.mark.parametrize("newest", ["2026-09-08 23:59:59", "20260908235959"])
def test_frozen_categorylinks_is_rejected(tmp_path, newest):
    rows = [{"cl_timestamp": value} for value in (newest, None, "2010-01-01 00:00:00")]
    current, frozen = (
        publish_table(tmp_path, "sql_categorylinks", rows, wiki="commonswiki", snapshot=snapshot)
        for snapshot in ("2026-09-20", "2026-10-01")
    )
    require_current_categorylinks(Warehouse(tmp_path), current)
    with pytest.raises(WikidumpError, match=r"2026-10-01 is frozen.* 2026-09-08\. Ingest"):
        require_current_categorylinks(Warehouse(tmp_path), frozen)


def test_a_listed_category_is_an_error(tmp_path):
    with pytest.raises(WikidumpError, match="line 2: 'Category:Icons' is not a file name"):
        resolve_file_list(tmp_path, "A.svg\nCategory:Icons")
