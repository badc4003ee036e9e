"""Runs a release of wikidump and this checkout on the same sources, and compares every table.

    python benchmarks/compare_release.py RELEASE_EXECUTABLE SOURCE... [--jobs default,article]

To build the executable of a release, by default commit 9901844:

    git worktree add ../release 9901844 && (cd ../release && bin/setup)
    python benchmarks/compare_release.py ../release/.venv/bin/wikidump dumps

The job as-published needs QIDs, so select the others with --jobs if a wiki has only XML.

With --keep DIRECTORY the tables stay in DIRECTORY/release/JOB and DIRECTORY/current/JOB, and a
later run on the same sources reuses the release's. compare_tables.py compares two existing output
directories, and describes the report. The exit code is 1 on a difference.
"""

import argparse
import shutil
import sys
from pathlib import Path

from compare_tables import compare_directories
from reference import open_work_directory, run_command
from timing import WIKIDUMP, create_list_parser, parse_executable

JOBS = {
    "default": ["run", "--stages", "topics,text,sizes"],
    "as-published": ["run", "--as-published"],
    "article": ["run", "--level", "article"],
    "ingest": ["ingest"],  # every source, then `views` and `commons` if their inputs are there
}


def list_optional_stages(output_directory):
    def has_table(name):
        return (output_directory / name).exists()

    if has_table("pageviews") and (has_table("revisions") or has_table("mediawiki_history")):
        yield "views"
    if has_table("sql_categorylinks/wiki_db=commonswiki"):
        yield "commons"


def run_job(executable, job, sources, output_directory):
    run_command(executable, *JOBS[job], *sources, "-o", output_directory)
    if job == "ingest":
        for stage in list_optional_stages(output_directory):
            run_command(executable, stage, output_directory)


def parse_source(value):
    if not Path(value).exists():
        raise argparse.ArgumentTypeError(f"expected a local file or directory, got {value}")
    return Path(value).resolve()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", type=parse_executable, metavar="RELEASE_EXECUTABLE")
    parser.add_argument("sources", type=parse_source, nargs="+", metavar="SOURCE")
    parser.add_argument(
        "--jobs", type=create_list_parser(JOBS), default=list(JOBS), metavar=",".join(JOBS)
    )
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep the tables here")
    parser.add_argument("--examples", type=int, default=3, metavar="N")
    args = parser.parse_args()
    results = []
    with open_work_directory(args.keep) as directory:
        for job in args.jobs:
            print(f"== {job}", flush=True)
            expected, actual = directory / "release" / job, directory / "current" / job
            # wikidump reuses tables of the same version number, which would hide a code change.
            shutil.rmtree(actual, ignore_errors=True)
            run_job(args.release, job, args.sources, expected)
            run_job(WIKIDUMP, job, args.sources, actual)
            results.append(compare_directories(expected, actual, args.examples))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
