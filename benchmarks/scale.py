"""Checks that memory is bounded and time is linear, on inputs that are large in one dimension.

    python benchmarks/scale.py titles | long-pages | copies CORPUS

titles      a shard of a wiki of 20 million titles, with one topic in a tenth of all sections
long-pages  2,000 pages of 2 MB
copies      CORPUS's pages once and ten times over, as plain XML
"""

import random
import re
import sys
import tempfile
from itertools import count, islice
from pathlib import Path

import indexed_bzip2
from timing import WIKIDUMP, measure_command

HEADER = '<mediawiki version="0.11"><siteinfo><dbname>enwiki</dbname></siteinfo>\n'
PAGE = (
    "<page><title>Title {0}</title><ns>0</ns><id>{0}</id>"
    "<revision><id>{0}</id><text>{1}</text></revision></page>\n"
)
PAGE_COLUMNS = "page_id int, page_namespace int, page_title blob, page_is_redirect int"
PROPS_COLUMNS = "pp_page int, pp_propname blob, pp_value blob"
TITLE_COUNT, ARTICLE_COUNT = 20_000_000, 150_000


def write_xml(directory, texts):
    """Returns the file's path. `texts` must be XML-escaped; page ids count from 1."""
    path = directory / "enwiki-20260101-pages-articles.xml"
    with path.open("w", encoding="utf-8") as file:
        file.write(HEADER)
        file.writelines(PAGE.format(number, text) for number, text in enumerate(texts, 1))
        file.write("</mediawiki>\n")
    return path


def write_sql(directory, table, columns, rows, wiki="enwiki"):
    rows = iter(rows)
    with (directory / f"{wiki}-20260101-{table}.sql").open("w") as file:
        definitions = ",\n".join(f"  `{c.replace(' ', '` ')}" for c in columns.split(", "))
        file.write(f"CREATE TABLE `{table}` (\n{definitions}\n);\n")
        while values := ",".join(islice(rows, 20_000)):
            file.write(f"INSERT INTO `{table}` VALUES {values};\n")


def write_many_titles(directory):
    """Above ARTICLE_COUNT, every second page id is a redirect to the preceding page."""
    generator = random.Random(1)

    def generate_section(number):
        targets = [generator.randrange(1, TITLE_COUNT) for _ in range(8)]
        if generator.random() < 0.1:
            targets.append(1)
        return f"\n==S{number}==\n" + "".join(f"[[Title {t}]] {'words ' * 9}" for t in targets)

    write_xml(directory, ("".join(map(generate_section, range(4))) for _ in range(ARTICLE_COUNT)))
    page_ids, redirects = range(1, TITLE_COUNT), range(ARTICLE_COUNT + 2, TITLE_COUNT, 2)
    write_sql(
        directory,
        "page",
        PAGE_COLUMNS,
        (f"({n},0,'Title_{n}',{n in redirects:d})" for n in page_ids),
    )
    columns = "rd_from int, rd_namespace int, rd_title blob, rd_interwiki blob"
    write_sql(directory, "redirect", columns, (f"({n},0,'Title_{n - 1}','')" for n in redirects))
    rows = (f"({n},'wikibase_item','Q{n}')" for n in page_ids)
    write_sql(directory, "page_props", PROPS_COLUMNS, rows)


def write_long_pages(directory):
    write_xml(directory, (f"[[Title 1]] {n} " + "a long page " * 166_000 for n in range(2000)))


def write_corpus_copies(directory, corpus, copy_count):
    [dump] = Path(corpus).glob("*.xml*.bz2")
    with indexed_bzip2.open(dump) as file:
        header, *pages = file.read().removesuffix(b"</mediawiki>\n").split(b"<page>")
    page_ids, first_id = count(1), re.compile(rb"</title>(.*?)<id>\d+", re.DOTALL)
    with (directory / "enwiki-20260101-pages-articles.xml").open("wb") as file:
        file.write(header)
        for copy in range(copy_count):
            suffix = b" (%d)" % copy if copy else b""
            for page in pages:
                renamed = rb"%s</title>\1<id>%d" % (suffix, next(page_ids))
                file.write(b"<page>" + first_id.sub(renamed, page, 1))
        file.write(b"</mediawiki>\n")


def measure_run(name, write_input, *arguments):
    with tempfile.TemporaryDirectory() as temporary_directory:
        write_input(directory := Path(temporary_directory), *arguments)
        size = sum(path.stat().st_size for path in directory.iterdir())
        run = measure_command(WIKIDUMP, "run", directory, "-o", directory / "out")
    print(*re.findall(r"links +.*resolved.*", run.output))
    print(f"{name}: {size / 1e9:.1f} GB in {run.seconds:.0f} s, peak {run.peak_bytes / 1e9:.1f} GB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["titles"]:
            measure_run("20 million titles", write_many_titles)
        case ["long-pages"]:
            measure_run("2,000 pages of 2 MB", write_long_pages)
        case ["copies", corpus]:
            for copy_count in 1, 10:
                measure_run(
                    f"{copy_count} times the corpus", write_corpus_copies, corpus, copy_count
                )
        case _:
            sys.exit(__doc__)
