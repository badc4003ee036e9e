"""Command-line and subprocess support for the scripts that compare results with a reference.

The reference directory is not part of the repository. It has real dumps and MediaWiki's output
for them in `data/`, reference implementations in `reference/`, and scoring tools in `tools/`.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from timing import PYTHON, WIKIDUMP

DEFAULT_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"


def parse_reference_directory(value):
    directory = Path(value).resolve()
    if not (directory / "data").is_dir():
        raise argparse.ArgumentTypeError(
            f"{directory / 'data'} does not exist. This script needs the reference dumps and "
            "tools, which are not part of the repository; pass the directory that contains them."
        )
    return directory


def create_parser(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--reference",
        type=parse_reference_directory,
        default=str(DEFAULT_DIRECTORY),
        metavar="DIRECTORY",
        help="the reference directory (default: ../shared)",
    )
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="keep the tables here")
    return parser


@contextmanager
def open_work_directory(kept_directory):
    """Yields `kept_directory`, or a temporary directory if it is None."""
    if kept_directory:
        kept_directory.mkdir(parents=True, exist_ok=True)
        yield kept_directory.resolve()
    else:
        with tempfile.TemporaryDirectory() as directory:
            yield Path(directory)


def run_command(*command, stdin=None):
    """Returns the command's standard output. Exits with its error output if it fails."""
    process = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8")
    if process.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{process.stderr[-2000:]}")
    return process.stdout


def run_wikidump(sources, output_directory, *options):
    """Deletes `output_directory` first, since `run` reuses tables of the same version number."""
    shutil.rmtree(output_directory, ignore_errors=True)
    run_command(WIKIDUMP, "run", *sources, "-o", output_directory, *options)


def run_in_batches(sources_by_dump, work_directory, table, *options):
    """Processes dumps named WIKI-DATE in few Spark runs, each with one snapshot of a wiki.

    Yields each dump's name and an output directory that has only that wiki's partition of `table`.
    """
    batches = []
    for dump_name in sources_by_dump:
        wiki = dump_name.partition("-")[0]
        if all(wiki in batch for batch in batches):
            batches.append({})
        next(batch for batch in batches if wiki not in batch)[wiki] = dump_name
    for batch_index, batch in enumerate(batches):
        output_directory = work_directory / f"batch-{batch_index}"
        sources = [source for name in batch.values() for source in sources_by_dump[name]]
        run_wikidump(sources, output_directory, *options)
        for wiki, dump_name in batch.items():
            with tempfile.TemporaryDirectory() as directory:
                Path(directory, table).symlink_to(output_directory / table / f"wiki_db={wiki}")
                yield dump_name, directory


def find_xml_dump(reference_directory, dump_name):
    """The XML file whose name starts with `dump_name`, which is WIKI-DATE."""
    for subdirectory in "heads", "mirror/*/*":
        for path in reference_directory.glob(f"data/{subdirectory}/{dump_name}-*.xml.bz2"):
            return path
    sys.exit(f"{reference_directory / 'data'} has no XML dump of {dump_name}.")


def print_score(label, tool, *arguments):
    """Runs a scoring tool and prints its output after `label`. Returns whether it passed."""
    print(f"{label}: ", end="", flush=True)
    return subprocess.run([PYTHON, tool, *arguments]).returncode == 0
