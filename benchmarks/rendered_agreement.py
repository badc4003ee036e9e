"""Scores `plaintext` against MediaWiki's rendered HTML, on each set in data/rendered.

    python benchmarks/rendered_agreement.py [--examples 20]

Prints the share of rendered paragraphs that `plaintext` has word for word, and the share of the
words of `plaintext` that are in the rendered page.
"""

import sys

import reference


def find_sources(reference_directory, set_directory):
    """The set's own dump files, or else the XML dump of the same name."""
    own_files = sorted(set_directory.glob(f"{set_directory.name}-*"))
    return own_files or [reference.find_xml_dump(reference_directory, set_directory.name)]


def main():
    parser = reference.create_parser(__doc__)
    parser.add_argument("--examples", default="0", metavar="N", help="list N differences per set")
    args = parser.parse_args()
    rendered_files = {
        path.parent.name: path
        for path in sorted(args.reference.glob("data/rendered/*/rendered.jsonl.xz"))
    }
    if not rendered_files:
        sys.exit(f"{args.reference / 'data/rendered'} has no rendered.jsonl.xz files.")
    sources = {
        name: find_sources(args.reference, path.parent) for name, path in rendered_files.items()
    }
    tool, results = args.reference / "tools/as_rendered.py", []
    with reference.open_work_directory(args.keep) as directory:
        outputs = reference.run_in_batches(sources, directory, "text", "--stages", "text")
        for name, output_directory in outputs:
            arguments = output_directory, rendered_files[name], "--examples", args.examples
            results.append(reference.print_score(name, tool, *arguments))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
