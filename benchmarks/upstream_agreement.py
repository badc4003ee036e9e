"""Compares `--as-published` with Wikimedia's pipeline, row for row, at both levels.

    python benchmarks/upstream_agreement.py [CORPUS] [--levels section,article] [--keep DIRECTORY]

CORPUS is a directory with one pages-articles .bz2 file and its page_props.sql.gz; the default is
the Friulian dump of the reference directory. Upstream is slow, so with --keep its tables are
reused by later runs on the same CORPUS. The exit code is 1 if a row differs.
"""

import hashlib
import shutil
import sys
from pathlib import Path

import reference
from compare import find_corpus_files, write_qid_file
from timing import PYTHON, create_list_parser

LEVELS = ("section", "article")


def run_upstream(script, dump, page_props, level, work_directory):
    """Returns upstream's output directory, which is named after a hash of its inputs."""
    digest = hashlib.sha256()
    for path in script, dump, page_props:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    output_directory = work_directory / f"upstream-{level}-{digest.hexdigest()[:12]}"
    if not output_directory.exists():
        staging, qid_file = work_directory / "upstream-staging", work_directory / "qids.tsv"
        shutil.rmtree(staging, ignore_errors=True)
        write_qid_file(page_props, qid_file)
        reference.run_command(PYTHON, script, "ingest", dump, staging)
        reference.run_command(PYTHON, script, "topics", staging, qid_file, "--level", level)
        staging.rename(output_directory)
    return output_directory


def main():
    parser = reference.create_parser(__doc__)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--levels", type=create_list_parser(LEVELS), default=LEVELS)
    args = parser.parse_args()
    sources = find_corpus_files(args.corpus or args.reference / "data/mirror/furwiki/20170420")
    script = args.reference / "reference/upstream.py"
    tool, results = args.reference / "tools/same_as_upstream.py", []
    with reference.open_work_directory(args.keep) as directory:
        for level in args.levels:
            expected, actual = run_upstream(script, *sources, level, directory), directory / level
            reference.run_wikidump(sources, actual, "--as-published", "--level", level)
            results.append(reference.print_score(f"--level {level}", tool, actual, expected))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
