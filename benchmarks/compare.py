"""Times wikidump's commands on one corpus, as whole processes, beside their peers and floors.

    python benchmarks/compare.py CORPUS [--jobs ingest,run,...] [--via cli,api] [--no-peers]
                                        [--release EXECUTABLE]

CORPUS is a directory with one pages-articles .bz2 file and its page_props.sql.gz. A job's input
tables are built first, untimed, unless an earlier job produced them.

The peers are Wikimedia's pipeline (--upstream), wikiextractor and curl, which verifies no checksum.
Each runs once, or is reported as not installed. --release also times each job with another wikidump
executable, even with --no-peers; compare_release.py says how to build one.

The floor is a lower bound: the time of indexed_bzip2 for a job that reads the XML, of Arrow for a
stage that reads `pages`, of cp for the download, and otherwise of starting Python.
"""

import gzip
import re
import shutil
import sys
import tempfile
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import mirror
import psutil
import reference
import timing
from timing import PYTHON, WIKIDUMP, Call, measure_command

DECODE_SCRIPT = """
import os, sys, indexed_bzip2
with indexed_bzip2.open(sys.argv[1], parallelization=len(os.sched_getaffinity(0))) as file:
    print(sum(map(len, iter(lambda: file.read(1 << 22), b""))))
"""


class Job(NamedTuple):
    call: Call
    floor: str = "start"
    peers: tuple[str, ...] = ()  # each is a peer's equivalent steps, joined by " + "
    prerequisite: str | None = None  # the job whose output tables are this job's input


JOBS = {
    "download": Job(
        Call("download WIKI -o OUT --mirror URL", "download(WIKI, OUT, mirror=URL)"),
        "copy",
        ("curl",),
    ),
    "ingest": Job(Call("ingest CORPUS -o OUT", "ingest(CORPUS, OUT)"), "decode", ("ingest",)),
    "topics-alone": Job(Call("topics OUT", "topics(OUT)"), "read", ("topics",), "ingest"),
    "text-alone": Job(Call("text OUT", "text(OUT)"), "read", ("text",), "ingest"),
    # `run` skips the sources that are already ingested, so this times only the stages.
    "all-stages": Job(
        Call(
            "run CORPUS -o OUT --stages topics,text,sizes",
            "run(CORPUS, OUT, stages=['topics', 'text', 'sizes'])",
        ),
        "read",
        prerequisite="ingest",
    ),
    "run": Job(Call("run CORPUS -o OUT", "run(CORPUS, OUT)"), "decode", ("ingest + topics",)),
    "published": Job(
        Call("run CORPUS -o OUT --as-published", "run(CORPUS, OUT, as_published=True)"),
        "decode",
        ("ingest + topics",),
    ),
    "text": Job(
        Call("run CORPUS -o OUT --stages text", "run(CORPUS, OUT, stages='text')"),
        "decode",
        ("wikiextractor", "ingest + text"),
    ),
    "sizes": Job(Call("sizes OUT", "sizes(OUT)"), "read", prerequisite="run"),
    "tables": Job(Call("show OUT", "tables(OUT)"), prerequisite="run"),
    "article": Job(Call("show OUT TITLE", "show(OUT, TITLE, top=5)"), prerequisite="run"),
    "show": Job(Call("show OUT --topic QID", "show_topic(OUT, QID)"), prerequisite="run"),
    "report": Job(Call("report OUT", "report(OUT)"), prerequisite="sizes"),
    "demo": Job(Call("demo -o OUT", "demo(OUT)")),
    "help": Job(Call("--help")),
}
PREREQUISITES = {job.prerequisite for job in JOBS.values()}
UPSTREAM_STEPS = ("ingest", "topics", "text")


def find_corpus_files(directory):
    """Returns the paths of the XML dump and of page_props."""
    dumps = [path for path in directory.glob("*.xml*.bz2") if "index" not in path.name]
    page_props = list(directory.glob("*page_props.sql.gz"))
    if len(dumps) != 1 or len(page_props) != 1:
        sys.exit(f"{directory}: expected one .xml.bz2 file and one page_props.sql.gz file.")
    return dumps[0].resolve(), page_props[0].resolve()


def write_qid_file(page_props, target):
    """Converts page_props to the `page_id<TAB>QID` lines that upstream reads."""
    sql = gzip.decompress(page_props.read_bytes())
    pairs = re.findall(rb"\((\d+),'wikibase_item','(Q\d+)'", sql)
    target.write_bytes(b"".join(b"%s\t%s\n" % pair for pair in pairs))


class JobRunner:
    """Times the jobs of one wikidump executable, on input tables written by that executable."""

    def __init__(self, executable, work_directory, placeholders):
        self.executable, self.work_directory = executable, work_directory
        self.placeholders = placeholders
        work_directory.mkdir()

    def measure_job(self, name, via):
        job, output_directory = JOBS[name], self.work_directory / f"{name}-{via}"
        if job.prerequisite:
            timing.copy_directory(self.ensure_tables(job.prerequisite), output_directory)
        placeholders = self.placeholders | (self.sample_link if name in ("article", "show") else {})
        result = job.call.measure(via, self.executable, OUT=output_directory, **placeholders)
        if name in PREREQUISITES and not (self.work_directory / name).exists():
            output_directory.rename(self.work_directory / name)
        shutil.rmtree(output_directory, ignore_errors=True)
        return result

    def ensure_tables(self, name):
        if not (self.work_directory / name).exists():
            self.measure_job(name, "cli")
        return self.work_directory / name

    @cached_property
    def sample_link(self):
        topics = timing.open_dataset(self.ensure_tables("run") / "section_topics")
        row = topics.head(1000, columns=["page_title", "topic_qid"]).drop_null().to_pylist()[0]
        return {"TITLE": row["page_title"], "QID": row["topic_qid"]}

    def list_page_files(self):
        job_name = "run" if (self.work_directory / "run").exists() else "ingest"
        return self.ensure_tables(job_name).glob("pages/*/*/*.parquet")


class Corpus:
    """A corpus on a loopback mirror, with the timings of the floors and peers on it."""

    def __init__(self, directory, upstream, work_directory, url):
        self.upstream, self.work_directory, self.url = upstream, work_directory, url
        self.dump, self.page_props = find_corpus_files(directory)
        wiki = self.dump.name.partition("-")[0]
        self.placeholders = {"CORPUS": directory, "WIKI": wiki, "URL": url}
        self.mirror_root = work_directory / "mirror"
        self.served_files = mirror.publish_run(self.mirror_root, wiki, self.dump, self.page_props)
        self.decode_timing = measure_command(PYTHON, "-c", DECODE_SCRIPT, self.dump)
        self.measure_floor, self._measure_step = (
            cache(self.measure_floor),
            cache(self._measure_step),
        )

    def measure_floor(self, kind, runner):
        match kind:
            case "decode":
                return self.decode_timing.seconds
            case "read":
                return timing.measure_parquet_read(runner.list_page_files())
            case "copy":
                target = tempfile.mkdtemp(dir=self.work_directory)
                return measure_command("cp", *self.served_files, target).seconds
        return measure_command(PYTHON, "-c", "").seconds

    def measure_peer(self, name):
        """Returns the peer's display name, and its seconds or None if it is not installed."""
        steps = name.split(" + ")
        if steps[0] in UPSTREAM_STEPS:
            name, is_installed = f"upstream {name}", self.upstream.exists()
        else:
            is_installed = shutil.which(name) if name == "curl" else find_spec(name)
        return name, sum(map(self._measure_step, steps)) if is_installed else None

    def _measure_step(self, step):
        target = self.work_directory / ("upstream" if step in UPSTREAM_STEPS else step)
        if step == "curl":
            urls = [f"{self.url}/{f.relative_to(self.mirror_root)}" for f in self.served_files]
            options = "--fail", "--remote-name-all", "--create-dirs", "--output-dir"
            return measure_command("curl", *options, target, *urls).seconds
        if step == "wikiextractor":
            options = "--no-templates", "--json", "--processes", str(psutil.cpu_count()), "-q"
            module = "-m", "wikiextractor.WikiExtractor"
            return measure_command(PYTHON, *module, *options, "-o", target, self.dump).seconds
        qid_file = self.work_directory / "qids.tsv"
        if step == "ingest":
            write_qid_file(self.page_props, qid_file)
        else:
            self._measure_step("ingest")  # the later steps read its table
        arguments = {"ingest": [self.dump, target], "topics": [target, qid_file], "text": [target]}
        return measure_command(PYTHON, self.upstream, step, *arguments[step]).seconds


def expand_jobs(names, interfaces):
    """Yields (job name, interface) for each row of the result table."""
    for name in names:
        if name == "api":
            yield "run", "api"
        else:
            yield from ((name, via) for via in interfaces if getattr(JOBS[name].call, via))


def parse_arguments():
    job_list = "".join(f"\n  {name:14}{job.call.cli}" for name, job in JOBS.items())
    parser = timing.create_parser(f"{__doc__}\njobs:{job_list}\n  {'api':14}run, from Python only")
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--jobs", type=timing.create_list_parser([*JOBS, "api"]), default=list(JOBS)
    )
    default_upstream = reference.DEFAULT_DIRECTORY / "reference/upstream.py"
    parser.add_argument("--upstream", type=Path, default=default_upstream)
    parser.add_argument("--release", type=timing.parse_executable, metavar="EXECUTABLE")
    return parser.parse_args()


def print_timings(args, corpus, directory):
    current = JobRunner(WIKIDUMP, directory / "current", corpus.placeholders)
    release = args.release and JobRunner(args.release, directory / "release", corpus.placeholders)
    xml_megabytes = int(corpus.decode_timing.output) / 1e6
    served_megabytes = sum(file.stat().st_size for file in corpus.served_files) / 1e6
    megabytes = {"decode": xml_megabytes, "read": xml_megabytes, "copy": served_megabytes}
    timing.print_heading(f"{corpus.dump.name}: {xml_megabytes:,.0f} MB of XML")
    for name, via in dict.fromkeys(expand_jobs(args.jobs, args.via)):
        job, result = JOBS[name], current.measure_job(name, via)
        peers = {"release": release.measure_job(name, via).seconds} if release else {}
        if not args.no_peers:
            peers.update(map(corpus.measure_peer, job.peers))
        floor = corpus.measure_floor(job.floor, current)
        timing.print_row(name, via, result, floor, peers, megabytes.get(job.floor))


def main():
    args = parse_arguments()
    with (
        reference.open_work_directory(None) as directory,
        mirror.serve_directory(directory / "mirror") as url,
    ):
        print_timings(args, Corpus(args.corpus.resolve(), args.upstream, directory, url), directory)


if __name__ == "__main__":
    main()
