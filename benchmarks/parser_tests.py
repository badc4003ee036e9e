"""Compares wikidump with MediaWiki on the wikitext of MediaWiki's parser tests.

    python benchmarks/parser_tests.py [--list] [--cache FILE] [--files]

Every case with a wikilink, heading, gallery or image map is parsed by both, with templates
unexpanded. A case agrees if the sections, their anchors and each section's articles are equal.
--files also compares each section's files, which needs a Spark run.

MediaWiki's output is cached. Cases that are not in the cache need Debian's packages:
    apt-get install --no-install-recommends \\
        mediawiki php-cli php-sqlite3 php-intl php-mbstring php-xml
"""

import json
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.sax.saxutils import escape

import reference
from scale import write_xml
from timing import open_dataset

import wikidump

CACHE_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wikidump")
FIELD_HEADER = re.compile(r"^!! [ ]* (\S+) .* \n?", re.MULTILINE | re.VERBOSE)
COMPARED_MARKUP = re.compile(
    r"\[\[ | ^= | <gallery | <imagemap", re.IGNORECASE | re.MULTILINE | re.VERBOSE
)
FILE_NAMESPACE = 6
FILE_OPTIONS = "--by-title", "--length-filter", "0", "--keep-lists-and-tables", "--handle-media"


def read_cases(directory):
    """Yields the name and wikitext of each case."""
    for path in sorted(directory.glob("*.txt")):
        _preamble, *fields = FIELD_HEADER.split(path.read_text("utf-8"))
        for field_name, content in zip(fields[::2], fields[1::2], strict=True):
            if field_name == "test":
                case_name = f"{path.name}: {content.strip()}"
            elif field_name == "wikitext" and COMPARED_MARKUP.search(content):
                yield case_name, content.removesuffix("\n")


def parse_with_mediawiki(wikitexts, script, cache_file):
    """Returns MediaWiki's anchors and sections by wikitext."""
    results = json.loads(cache_file.read_bytes()) if cache_file.exists() else {}
    if uncached := [wikitext for wikitext in wikitexts if wikitext not in results]:
        if not Path("/usr/share/mediawiki").is_dir():
            sys.exit(f"{len(uncached)} cases are not in {cache_file}: install MediaWiki (--help).")
        requests = "".join(json.dumps({"text": wikitext}) + "\n" for wikitext in uncached)
        lines = reference.run_command(script, "en", stdin=requests).rstrip("\n").split("\n")
        results.update(zip(uncached, map(json.loads, lines), strict=True))
        cache_file.parent.mkdir(parents=True, exist_ok=True)
        cache_file.write_text(json.dumps(results))
    return results


def read_file_names(table_directory, column):
    """Returns (case index, section index, file name) triples."""
    rows = open_dataset(table_directory).to_table().to_pylist()
    return {(row["page_id"] - 1, row["section_index"], row[column]) for row in rows}


def extract_files(wikitexts, work_directory):
    """Returns the file names by (case index, section index), from a dump of one page per case."""
    dump = write_xml(work_directory, map(escape, wikitexts))
    output_directory = work_directory / "out"
    reference.run_wikidump([dump], output_directory, *FILE_OPTIONS)
    shown = read_file_names(output_directory / "section_images", "image")
    linked = read_file_names(output_directory / "section_media", "link")
    # section_media also has links to description pages, [[:File:A]], which do not use the file.
    description_links = {
        (case_index, link.section_index, link.title)
        for case_index, wikitext in enumerate(wikitexts)
        for link in wikidump.links(wikitext)
        if link.namespace == FILE_NAMESPACE
    }
    files = defaultdict(list)
    for case_index, section_index, name in sorted(shown | (linked - description_links)):
        files[case_index, section_index].append(name)
    return files


def compare_case(wikitext, expected, case_index, files):
    """Yields (property, MediaWiki's value, wikidump's value). `files` may be None."""
    sections = wikidump.sections(wikitext)
    yield "section count", len(expected["sections"]), len(sections)
    if len(sections) != len(expected["sections"]):
        return
    yield "anchors", expected["anchors"], [section.title for section in sections[1:]]
    for index, section in enumerate(expected["sections"]):
        yield f"section {index} links", sorted(section["links"]), sorted({*sections[index].links})
        if files is not None:
            yield f"section {index} files", sorted(section["files"]), files[case_index, index]


def main():
    parser = reference.create_parser(__doc__)
    parser.add_argument("--list", action="store_true", help="print the cases that disagree")
    parser.add_argument("--files", action="store_true", help="compare files too")
    default_cache = CACHE_DIRECTORY / "mediawiki-parser-tests.json"
    parser.add_argument("--cache", type=Path, default=default_cache, help="default: %(default)s")
    args = parser.parse_args()
    if not (cases := list(read_cases(args.reference / "data/parser-tests"))):
        sys.exit(f"{args.reference / 'data/parser-tests'} has no test cases.")
    wikitexts = [wikitext for _name, wikitext in cases]
    script = args.reference / "reference/mediawiki_truth.sh"
    results = parse_with_mediawiki(wikitexts, script, args.cache)
    with reference.open_work_directory(args.keep) as directory:
        files = extract_files(wikitexts, directory) if args.files else None
    agreeing_count = 0
    for case_index, (name, wikitext) in enumerate(cases):
        differences = [
            f"  {label}: MediaWiki {expected!r}, wikidump {actual!r}"
            for label, expected, actual in compare_case(
                wikitext, results[wikitext], case_index, files
            )
            if expected != actual
        ]
        agreeing_count += not differences
        if differences and args.list:
            print(name, f"  {wikitext[:300]!r}", *differences, sep="\n")
    print(f"{agreeing_count} of {len(cases)} cases agree")


if __name__ == "__main__":
    main()
