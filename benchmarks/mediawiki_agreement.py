"""Scores `section_topics` against MediaWiki's sections and links, on each dump in data/truth.

    python benchmarks/mediawiki_agreement.py [--examples 20]

Prints the precision and recall of (page, section, target) triples, and the share of equal anchors.
The exit code is 1 if a dump is below the scoring tool's thresholds.
"""

import sys

import reference

OPTIONS = "--by-title", "--length-filter", "0", "--keep-lists-and-tables", "--no-default-filters"


def main():
    parser = reference.create_parser(__doc__)
    parser.add_argument("--examples", default="0", metavar="N", help="list N differences per dump")
    args = parser.parse_args()
    truth_files = {
        path.name.removesuffix(".jsonl.xz").removesuffix("-head"): path
        for path in sorted(args.reference.glob("data/truth/*.jsonl.xz"))
    }
    if not truth_files:
        sys.exit(f"{args.reference / 'data/truth'} has no .jsonl.xz files.")
    sources = {name: [reference.find_xml_dump(args.reference, name)] for name in truth_files}
    tool, results = args.reference / "tools/agreement.py", []
    with reference.open_work_directory(args.keep) as directory:
        outputs = reference.run_in_batches(sources, directory, "section_topics", *OPTIONS)
        for name, output_directory in outputs:
            arguments = *sources[name], output_directory, truth_files[name], "--show", args.examples
            results.append(reference.print_score(name, tool, *arguments))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
