"""Selects the files that the requested jobs need, and the dump to take them from."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from wikidump.errors import UsageError, WikidumpError
from wikidump.mirror import datasets, runs
from wikidump.mirror.client import Mirror
from wikidump.mirror.listing import RemoteFile, format_names, list_dates, make_unknown_wiki_error
from wikidump.mirror.runs import Parts
from wikidump.options import DownloadOptions

TABLES_BY_JOB = {
    "topics": ("page_props", "siteinfo"),
    "text": ("page_props", "siteinfo"),
    "sizes": ("externallinks",),
    "views": ("siteinfo",),
    "commons": ("page", "page_props", "image", "imagelinks", "pagelinks", "linktarget"),
}
COMMONS_TABLES_BY_WIKI = {
    "commonswiki": ("page", "category", "categorylinks", "linktarget"),
    "wikidatawiki": (),
}
XML_JOBS = {"topics", "text", "sizes"}
LINK_JOBS = {"topics", "text"}
EXPORT_DEFECTS = "exports can have empty text and can lack redirects"


@dataclass
class Plan:
    date: str = ""
    files: list[RemoteFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def make_plan(
    mirror: Mirror, wiki: str, options: DownloadOptions, local_names: Collection[str]
) -> Plan:
    """`local_names` are the complete and partial files in the target directory."""
    if not options.jobs:
        raise UsageError(f"--for: expected one or more of {format_names(TABLES_BY_JOB)}.")
    if options.parts and XML_JOBS.isdisjoint(options.jobs):
        raise UsageError("--parts selects XML files, so it requires --for topics, text or sizes.")
    if options.days and "views" not in options.jobs:
        raise UsageError("--days selects page view files, so it requires --for views.")
    selector = _DumpSelector(mirror, wiki, options, local_names)
    plan = selector.select() if selector.list_tables({}) else Plan()
    if "commons" in options.jobs and wiki == "wikidatawiki":
        date, entities = datasets.find_entity_dump(mirror, options.date)
        plan.date = plan.date or date
        plan.files.append(entities)
    if "views" in options.jobs:
        history, notes = datasets.find_history_files(mirror, wiki)
        page_views = [datasets.find_pageview_file(mirror, day) for day in sorted(set(options.days))]
        plan.files += history + page_views
        plan.notes += notes
        if not options.days:
            plan.notes.append("No page views were downloaded: specify their days with --days.")
    return plan


@dataclass
class _DumpSelector:
    """Requests a listing or a status file only when the selection depends on it."""

    mirror: Mirror
    wiki: str
    options: DownloadOptions
    local_names: Collection[str]

    def __post_init__(self) -> None:
        self.needs_xml = not XML_JOBS.isdisjoint(self.options.jobs)
        self.get_run = cache(partial(runs.read_run, self.mirror, self.wiki))
        self.get_export = cache(partial(runs.read_export, self.mirror, self.wiki))
        self.get_local_layouts = partial(runs.find_layouts, self.local_names, self.wiki)

    @cached_property
    def run_dates(self) -> list[str]:
        """Excludes `latest/`, which can mix files of different runs."""
        return list_dates(self.mirror, f"{self.wiki}/")

    @cached_property
    def export_dates(self) -> list[str]:
        directory = f"{runs.EXPORTS_DIRECTORY}{self.wiki}/"
        return list_dates(self.mirror, directory) if self.needs_xml else []

    def select(self) -> Plan:
        date = self.options.date
        run_dates = [date] if date else self.run_dates
        run_date = next((day for day in run_dates if not self._list_unfinished(day)), "")
        notes = []
        for export_date in [date] if date and self.needs_xml else self.export_dates:
            if export_date[:7] < run_date[:7] or not self.get_export(export_date):
                continue
            is_started = self.get_local_layouts(export_date) == {runs.EXPORT}
            if not run_date or is_started or _count_months(run_date, export_date) > 1:
                return self._plan_export(export_date)
            notes = [
                f"Using the legacy run of {run_date} instead of the content file export of "
                f"{export_date}: {EXPORT_DEFECTS}."
            ]
        if not run_date:
            raise self._make_not_found_error()
        if skipped := [day for day in run_dates if day > run_date]:
            notes.append(
                f"Newer runs have not finished the required jobs: {format_names(skipped)}."
            )
        run, xml = self.get_run(run_date), self._get_articles(run_date)
        files = self._select_parts(xml, run_date, runs.LEGACY_RUN)
        return Plan(run_date, files + run.list_table_files(self.list_tables(xml)), notes)

    def list_tables(self, xml: Parts) -> list[str]:
        commons_tables = COMMONS_TABLES_BY_WIKI.get(self.wiki, TABLES_BY_JOB["commons"])
        tables_by_job = TABLES_BY_JOB | {"commons": commons_tables}
        tables = {table for job in self.options.jobs for table in tables_by_job[job]}
        is_shard = self.options.parts and xml.keys() - self.options.parts
        if is_shard and LINK_JOBS.intersection(self.options.jobs):
            tables |= {"page", "redirect"}  # to resolve links to pages outside the shard
        return sorted(tables)

    def _get_articles(self, date: str) -> Parts:
        if not self.needs_xml:
            return {}
        return self.get_run(date).select_articles(self.local_names, bool(self.options.parts))

    def _list_unfinished(self, date: str) -> list[str]:
        xml = self._get_articles(date)
        missing_xml = ["articles XML"] if self.needs_xml and not xml else []
        return missing_xml + self.get_run(date).list_unfinished(self.list_tables(xml))

    def _plan_export(self, date: str) -> Plan:
        xml = self.get_export(date)
        files, tables = self._select_parts(xml, date, runs.EXPORT), self.list_tables(xml)
        for run_date in sorted(self.run_dates, key=partial(_count_days, date)):
            if not (run := self.get_run(run_date)).list_unfinished(tables):
                note = f"The XML is the content file export of {date} ({EXPORT_DEFECTS}); "
                note += f"the tables are from the legacy run of {run_date}."
                return Plan(date, files + run.list_table_files(tables), [note])
        raise WikidumpError(
            f"{self.mirror.url} has an export of {self.wiki} from {date}, but no run with the "
            f"required tables ({format_names(tables)}). Choose another --mirror."
        )

    def _select_parts(self, xml: Parts, date: str, layout: str) -> list[RemoteFile]:
        if xml and (layouts := self.get_local_layouts(date)) and layout not in layouts:
            raise WikidumpError(
                f"The directory has the {layouts.pop()} of {self.wiki} for {date[:7]}, which the "
                f"{layout} of {date} would duplicate. Remove its XML, or choose another directory."
            )
        if unknown := sorted(set(self.options.parts) - set(xml)):
            known = f"parts {min(xml)} to {max(xml)}" if len(xml) > 1 else f"only part {min(xml)}"
            raise UsageError(
                f"--parts: {self.wiki} of {date} has no part {format_names(map(str, unknown))}. "
                f"It has {known}."
            )
        return [file for part in sorted(set(self.options.parts or xml)) for file in xml[part]]

    def _make_not_found_error(self) -> WikidumpError:
        if not (dates := sorted({*self.run_dates, *self.export_dates}, reverse=True)):
            return make_unknown_wiki_error(self.mirror, self.wiki)
        date = self.options.date or dates[0]
        problem = f"has no dump of {self.wiki} from {date}; old dumps are removed"
        if date in dates:
            unfinished = format_names(self._list_unfinished(date))
            problem = f"has not finished {unfinished} for {self.wiki} of {date}"
        return WikidumpError(
            f"{self.mirror.url} {problem}. Available dates: {format_names(dates)}. "
            "Choose another --date or --mirror."
        )


def _count_days(first: str, second: str) -> int:
    return abs(datetime.date.fromisoformat(first) - datetime.date.fromisoformat(second)).days


def _count_months(start: str, end: str) -> int:
    return 12 * (int(end[:4]) - int(start[:4])) + int(end[5:7]) - int(start[5:7])
