"""`wikidump commons` against one DuckDB query, on generated dumps of Commons, Wikidata and a wiki.

    python benchmarks/commons.py [--files 1000000] [--via cli,api] [--no-peers]

For every 100 files there are 10 categories, 50 items, 25 articles and about 900 links, skewed
towards a few targets. The dumps are ingested once. Both sides then read the same Parquet and write
Parquet, and must keep as many files as the generator expects. The query is written for these
inputs: it knows one wiki, one icon word and no title rules. The floor is Arrow's reading time.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import timing
from scale import PAGE_COLUMNS, PROPS_COLUMNS, write_sql

from wikidump.analyses.commons.icons import compute_use_limit
from wikidump.analyses.commons.signals import CATEGORY_PAGE_LIMIT

COMMONS = timing.Call("commons OUT", "commons(OUT)")
ICON_EVERY, P18_EVERY, P373_EVERY = 50, 3, 5
LINKTARGET = "lt_id int, lt_namespace int, lt_title blob"
QUERY = """
    WITH commons_page AS (FROM '{out}/sql_page/wiki_db=commonswiki/*/*.parquet'),
    commons_target AS (FROM '{out}/sql_linktarget/wiki_db=commonswiki/*/*.parquet'),
    page AS (FROM '{out}/sql_page/wiki_db=enwiki/*/*.parquet' WHERE page_namespace = 0),
    target AS (FROM '{out}/sql_linktarget/wiki_db=enwiki/*/*.parquet'),
    props AS (FROM '{out}/sql_page_props/*/*/*.parquet'),
    items AS (FROM '{out}/wikidata_items/*/*/*.parquet'),
    overused AS (
        SELECT lt_title FROM '{out}/sql_imagelinks/*/*/*.parquet'
        JOIN target ON il_target_id = lt_id JOIN page ON il_from = page_id
        GROUP BY ALL HAVING count(*) > {use_limit}),
    p18 AS (
        SELECT page_title, list_sort(list(item_id)) AS reverse_p18
        FROM (SELECT item_id, unnest(images) AS page_title FROM items) GROUP BY ALL),
    p373 AS (
        SELECT cl_from AS page_id, list_sort(list(struct_pack(item_id, cat_pages))) AS reverse_p373
        FROM (SELECT item_id, unnest(commons_categories) AS cat_title FROM items
              WHERE len(sitelinks) > 0)
        JOIN '{out}/sql_category/*/*/*.parquet' USING (cat_title)
        JOIN commons_target ON lt_title = cat_title
        JOIN '{out}/sql_categorylinks/*/*/*.parquet' ON cl_target_id = lt_id
        WHERE cat_pages < {page_limit} AND cl_type = 'file' GROUP BY ALL),
    incoming AS (
        SELECT lt_title AS page_title, count(*) AS links FROM '{out}/sql_pagelinks/*/*/*.parquet'
        JOIN target ON pl_target_id = lt_id WHERE lt_namespace = 0 GROUP BY ALL),
    leads AS (
        SELECT image.pp_value AS page_title, list_sort(list(struct_pack(
            item_id := item.pp_value, wiki := 'enwiki', links := coalesce(links, 0)))) AS containers
        FROM page LEFT JOIN incoming USING (page_title)
        JOIN props image ON image.pp_page = page_id AND image.pp_propname = 'page_image_free'
        JOIN props item ON item.pp_page = page_id AND item.pp_propname = 'wikibase_item'
        GROUP BY image.pp_value)
    SELECT page_id, page_title, reverse_p18, reverse_p373, containers FROM commons_page
    LEFT JOIN p18 USING (page_title) LEFT JOIN p373 USING (page_id)
    LEFT JOIN leads USING (page_title) ANTI JOIN overused ON page_title = lt_title
    WHERE page_namespace = 6 AND page_title NOT ILIKE '%flag%'
        AND coalesce(len(reverse_p18), len(reverse_p373), len(containers)) > 0
"""


def format_file_name(number):
    return f"{'Photograph' if number % ICON_EVERY else 'Flag'}_of_the_place_{number}.jpg"


def generate_links(random, sources, each, targets):
    """Distinct pairs of numbers from 1, sorted as a dump is. Low targets get most of the links."""
    skewed = (targets * random.random(sources * each) ** 4).astype(int)
    pairs = np.unique(np.arange(sources).repeat(each) * targets + skewed)
    return pairs // targets + 1, pairs % targets + 1


def write_commons(directory, random, files, categories):
    """Returns the files and categories of `categorylinks`."""
    write = partial(write_sql, directory, wiki="commonswiki")
    members, category_ids = generate_links(random, files, 3, categories)
    sizes = list(enumerate(np.bincount(category_ids).tolist()))[1:]
    write("page", PAGE_COLUMNS, (f"({n},6,'{format_file_name(n)}',0)" for n in range(1, files + 1)))
    write("linktarget", LINKTARGET, (f"({n},14,'Place_{n}')" for n, _ in sizes))
    rows = (f"({n},'Place_{n}',{size})" for n, size in sizes)
    write("category", "cat_id int, cat_title blob, cat_pages int", rows)
    rows = map("({},'file',{})".format, members, category_ids, strict=False)
    write("categorylinks", "cl_from int, cl_type blob, cl_target_id int", rows)
    return members, category_ids


def write_wiki(directory, random, files, articles):
    """Returns the lead images and the overused ones. An article's item has its number."""
    write, numbers = partial(write_sql, directory), range(1, articles + 1)
    users, used = generate_links(random, articles, 4, files)
    leads = used[np.searchsorted(users, numbers[::2], "right") - 1]
    write("page", PAGE_COLUMNS, (f"({n},0,'Title_{n}',0)" for n in numbers))
    rows = [f"({n},0,'Title_{n}')" for n in numbers]
    rows += (f"({articles + n},6,'{format_file_name(n)}')" for n in np.unique(used))
    write("linktarget", LINKTARGET, rows)
    rows = [f"({n},'wikibase_item','Q{n}')" for n in numbers]
    rows += map(
        "({},'page_image_free','{}')".format,
        numbers[::2],
        map(format_file_name, leads),
        strict=False,
    )
    write("page_props", PROPS_COLUMNS, rows)
    rows = map("({},{})".format, users, articles + used, strict=False)
    write("imagelinks", "il_from int, il_target_id int", rows)
    rows = map("({},{})".format, *generate_links(random, articles, 20, articles), strict=False)
    write("pagelinks", "pl_from int, pl_target_id int", rows)
    return leads, np.flatnonzero(np.bincount(used) > compute_use_limit(articles))


def write_items(directory, random, files, items, articles):
    """Returns the files that items name, and the categories that those with an article name."""
    images = random.integers(1, files + 1, items // P18_EVERY + 1)

    def build_statements(value):
        return [{"mainsnak": {"datavalue": {"value": value.replace("_", " ")}}}]

    with (directory / "wikidata-20260101-all.json").open("w") as file:
        for n in range(1, items + 1):
            claims = {}
            if n % P18_EVERY == 0:
                claims["P18"] = build_statements(format_file_name(images[n // P18_EVERY]))
            if n % P373_EVERY == 0:
                claims["P373"] = build_statements(f"Place_{n // P373_EVERY}")
            sitelinks = {"enwiki": {"title": f"Title {n}"}} if n <= articles else {}
            item = {"type": "item", "id": f"Q{n}", "claims": claims, "sitelinks": sitelinks}
            file.write(("[\n" if n == 1 else ",\n") + json.dumps(item))
        file.write("\n]\n")
    return images[1:], np.arange(1, articles // P373_EVERY + 1)


def generate_dumps(directory, files, articles):
    """Returns the number of files that have a signal and are no icons."""
    random = np.random.default_rng(0)
    members, category_ids = write_commons(directory, random, files, files // 10)
    leads, overused = write_wiki(directory, random, files, articles)
    images, categories = write_items(directory, random, files, files // 2, articles)
    is_small = np.bincount(category_ids)[category_ids] < CATEGORY_PAGE_LIMIT
    categorized = members[np.isin(category_ids, categories) & is_small]
    kept = np.setdiff1d(np.concatenate([images, categorized, leads]), overused)
    return np.count_nonzero(kept % ICON_EVERY)


def main():
    parser = timing.create_parser(__doc__)
    parser.add_argument("--files", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        dumps, tables, theirs = (Path(scratch, name) for name in ("dumps", "tables", "duckdb"))
        dumps.mkdir()
        expected = generate_dumps(dumps, options.files, articles := options.files // 4)
        megabytes = sum(path.stat().st_size for path in dumps.iterdir()) / 1e6
        ingest = timing.measure_command(timing.WIKIDUMP, "ingest", dumps, "-o", tables)
        timing.print_heading(
            f"{options.files:,} files, of which {expected:,} stay. "
            f"Ingesting the {megabytes:,.0f} MB of plain dumps took {ingest.seconds:.1f} s."
        )
        floor, peers = timing.measure_parquet_read(tables.glob("*/*/*/*.parquet")), {}
        if not options.no_peers:
            limits = {"use_limit": compute_use_limit(articles), "page_limit": CATEGORY_PAGE_LIMIT}
            peers["DuckDB"] = timing.measure_duckdb_query(
                QUERY.format(out=tables, **limits), theirs
            )
        for via in options.via:
            out = timing.copy_directory(tables, Path(scratch, via))
            timing.print_row("commons", via, COMMONS.measure(via, OUT=out), floor, peers)
            timing.check_row_count(out / "commons_signals", expected)
        if theirs.exists():
            timing.check_row_count(theirs, expected)


if __name__ == "__main__":
    main()
