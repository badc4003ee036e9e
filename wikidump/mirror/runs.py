"""The two layouts in which a wiki is dumped: legacy runs and content file exports."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import msgspec

from wikidump.errors import WikidumpError
from wikidump.mirror.client import TRY_AGAIN, Mirror
from wikidump.mirror.listing import Checksum, RemoteFile, make_file_name_error, read_checksums

# One variant of the articles XML: its files by part number.
type Parts = dict[int, list[RemoteFile]]

EXPORTS_DIRECTORY = "other/mediawiki_content_current/"
LEGACY_RUN, EXPORT = "legacy run", "content file export"
# In order of preference. On a large wiki these list the parts, and "<job>recombine" one file.
ARTICLE_JOBS = ("articlesmultistreamdump", "articlesdump")
ARTICLES_FILE = re.compile(
    r"-pages-articles (?:-multistream)? (?P<part>\d*) \.xml (?:-p\d+p\d+)? \.bz2 $", re.X
)
# A range of pages, or one page and a range of its revisions.
EXPORT_RANGE = re.compile(r"p(\d+) (?: p\d+ | r(\d+)r\d+ ) \.xml\.bz2", re.X)
# Runs from before the link tables were normalised have no `linktarget`, and need none.
OPTIONAL_TABLES = {"linktarget", "image"}


class _File(msgspec.Struct):
    size: int | None = None
    sha1: str | None = None
    md5: str | None = None

    @property
    def checksum(self) -> Checksum | None:
        if self.sha1:
            return ("sha1", self.sha1)
        return ("md5", self.md5) if self.md5 else None


class _Job(msgspec.Struct):
    status: str = "waiting"
    files: dict[str, _File] = {}


class _DumpStatus(msgspec.Struct):
    jobs: dict[str, _Job]


@dataclass(frozen=True)
class Run:
    """A legacy run, as its dumpstatus.json describes it."""

    directory: str  # WIKI/YYYYMMDD/
    jobs: dict[str, _Job]

    def select_articles(self, local_names: Collection[str], needs_parts: bool) -> Parts:
        """Returns one finished variant of the XML, or no parts.

        Parts are preferred to the combined file, as the mirror limits each connection's speed.
        A variant in `local_names` is preferred to both, so that no page is downloaded twice.
        """
        combined = () if needs_parts else tuple(f"{job}recombine" for job in ARTICLE_JOBS)
        variants = list(filter(None, map(self._list_xml_files, ARTICLE_JOBS + combined)))
        started = [files for files in variants if any(file.name in local_names for file in files)]
        parts: Parts = {}
        for file in next(iter(started + variants), []):
            parts.setdefault(int(ARTICLES_FILE.findall(file.name)[0] or 1), []).append(file)
        return parts

    def list_unfinished(self, tables: Iterable[str]) -> list[str]:
        return [t for t in tables if self._is_required(t) and not self.list_table_files([t])]

    def list_table_files(self, tables: Iterable[str]) -> list[RemoteFile]:
        return [file for table in tables for file in self._list_files(_get_job_name(table))]

    def _is_required(self, table: str) -> bool:
        job = self.jobs.get(_get_job_name(table))
        return table not in OPTIONAL_TABLES or (job is not None and job.status != "skipped")

    def _list_xml_files(self, job_name: str) -> list[RemoteFile]:
        return [file for file in self._list_files(job_name) if ARTICLES_FILE.search(file.name)]

    def _list_files(self, job_name: str) -> list[RemoteFile]:
        """Returns a finished job's files. Their `url` is wrong on a mirror with a path prefix."""
        job = self.jobs.get(job_name)
        if job is None or job.status != "done":
            return []
        files = []
        for name, file in job.files.items():
            if not name.startswith(self.directory.replace("/", "-")):
                raise make_file_name_error(self.directory, name)
            files.append(RemoteFile(self.directory, name, file.size, file.checksum))
        return files


def find_layouts(file_names: Iterable[str], wiki: str, date: str) -> set[str]:
    """Returns the layouts in which `file_names` include the wiki's XML for the month of `date`."""
    year, month, _ = date.split("-")
    patterns = {
        LEGACY_RUN: rf"{wiki}-{year}{month}\d\d {ARTICLES_FILE.pattern}",
        EXPORT: rf"{wiki}-{year}-{month}-\d\d- {EXPORT_RANGE.pattern} $",
    }
    return {key for name in file_names for key in patterns if re.match(patterns[key], name, re.X)}


def read_run(mirror: Mirror, wiki: str, date: str) -> Run:
    """A run with no status file has no finished job."""
    directory = f"{wiki}/{date.replace('-', '')}/"
    path = directory + "dumpstatus.json"
    content = mirror.read(path)
    try:
        jobs = {} if content is None else msgspec.json.decode(content, type=_DumpStatus).jobs
    except ValueError as error:
        raise WikidumpError(f"{mirror.url}{path} is corrupt: {error}. {TRY_AGAIN}") from error
    return Run(directory, jobs)


def read_export(mirror: Mirror, wiki: str, date: str) -> Parts:
    """Each file is a part. There are none until SHA256SUMS, which is written last, appears."""
    directory = f"{EXPORTS_DIRECTORY}{wiki}/{date}/xml/bzip2/"
    prefix = f"{wiki}-{date}-"
    files = {}
    for name, checksum in read_checksums(mirror, directory + "SHA256SUMS", "sha256").items():
        if name.startswith(prefix) and (ids := EXPORT_RANGE.fullmatch(name, len(prefix))):
            files[int(ids[1]), int(ids[2] or 0), name] = RemoteFile(directory, name, None, checksum)
        elif name.endswith(".xml.bz2"):
            raise make_file_name_error(directory, name)
    return {number: [files[key]] for number, key in enumerate(sorted(files), start=1)}


def _get_job_name(table: str) -> str:
    return "namespaces" if table == "siteinfo" else f"{table.replace('_', '')}table"
