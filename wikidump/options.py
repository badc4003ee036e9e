"""Every command's options, declared once for the command line and the Python API."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from functools import partial
from typing import Any, Self

from wikidump.errors import UsageError

STAGES = ("topics", "text", "sizes")
DOWNLOAD_JOBS = (*STAGES, "views", "commons")
WIKIMEDIA = "https://dumps.wikimedia.org"

type Parser = Callable[[Any], Any] | tuple[str, ...]


def parse_date(value: object) -> str:
    """A date as YYYY-MM-DD, from any spelling that starts with the year."""
    text = str(value).strip()
    if parts := re.fullmatch(r"(\d{4})(\d\d)(\d\d)|(\d{4})[-/._](\d\d?)[-/._](\d\d?)", text):
        return date(*(int(part) for part in parts.groups() if part)).isoformat()
    raise ValueError("expected a date as YYYY-MM-DD")


def parse_wiki_name(value: object) -> str:
    name = str(value).strip().lower().replace("-", "_")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_]*", name):
        raise ValueError("expected a wiki's database name, such as enwiki")
    return name


def require_wiki_name(value: object) -> str:
    try:
        return parse_wiki_name(value)
    except ValueError as error:
        raise UsageError(f"{value!r} is not one wiki: {error}.") from None


def parse_integer(value: object) -> int:
    if not re.fullmatch(r"-?[0-9]+", str(value).strip()):
        raise ValueError("expected an integer")
    return int(str(value))


def parse_count(value: object) -> int:
    if (number := parse_integer(value)) < 0:
        raise ValueError("expected a non-negative integer")
    return number


def parse_choice(choices: tuple[str, ...], value: object) -> str:
    if (choice := str(value).strip().lower()) not in choices:
        raise ValueError(f"expected one of {', '.join(choices)}")
    return choice


def parse_list[Item](parse: Callable[[Any], Item], values: Any) -> tuple[Item, ...]:
    """One value or several. Commas also separate values, except in paths."""
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if parse is not os.fspath:
        items = [part for item in items for part in re.findall(r"[^,;\s]+", str(item))]
    return tuple(dict.fromkeys(map(parse, items)))


def parse_wikidata_class(value: str) -> str:
    if re.fullmatch(r"[Qq][0-9]+", value):
        return value.upper()
    if value.lower() not in ("dates", "numbers"):
        raise ValueError("expected a QID such as Q577, `dates` or `numbers`")
    return value.lower()


def parse_boolean(value: object) -> bool:
    if value not in (True, False):
        raise ValueError("expected True or False")
    return bool(value)


def declare_option(
    default: Any, help: str, metavar: str = "", parse: Parser = parse_boolean, flag: str = ""
) -> Any:
    """`parse` converts one value, or lists the choices. A tuple as `default` declares a list."""
    parse = partial(parse_choice, parse) if isinstance(parse, tuple) else parse
    parse = partial(parse_list, parse) if isinstance(default, tuple) else parse
    metadata = {"help": help, "metavar": metavar, "parse": parse, "flag": flag}
    return field(default=default, metadata=metadata)


def declare_files(help: str, metavar: str = "FILE") -> Any:
    return declare_option((), help, metavar, os.fspath)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Converts and checks each value, so that the rest of the program sees one spelling."""

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Ignores the keys that are not this class's fields."""
        return cls(**{f.name: values[f.name] for f in fields(cls) if f.name in values})

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            try:
                parsed = declared.default if value is None else declared.metadata["parse"](value)
            except (ValueError, TypeError) as error:
                shown = ",".join(map(str, value)) if isinstance(value, tuple) else value
                raise UsageError(f"{get_flag(declared)}: {error}, got {shown}.") from error
            object.__setattr__(self, declared.name, parsed)


def get_flag(declared: Any) -> str:
    return str(declared.metadata["flag"] or "--" + declared.name.replace("_", "-"))


SNAPSHOT_HELP = "The dump's date. Default: from the files, or each wiki's newest in OUT."


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    """Which of the wikis and dates in OUT a command works on."""

    wikis: tuple[str, ...] = declare_option((), "Only these wikis.", "A,B", parse_wiki_name)
    snapshot: str | None = declare_option(None, SNAPSHOT_HELP, "DATE", parse_date)


@dataclass(frozen=True, kw_only=True)
class DownloadOptions(Options):
    date: str | None = declare_option(
        None, "The run to fetch. Default: the newest finished.", "DATE", parse_date
    )
    parts: tuple[int, ...] = declare_option(
        (), "Only these numbered XML parts.", "1,2", parse_count
    )
    mirror: str = declare_option(WIKIMEDIA, "The site to download from.", "URL", str)
    jobs: tuple[str, ...] = declare_option(
        ("topics",),
        f"The commands to fetch files for: {', '.join(DOWNLOAD_JOBS)}.",
        "A,B",
        DOWNLOAD_JOBS,
        flag="--for",
    )
    days: tuple[str, ...] = declare_option(
        (), "The days of page views to fetch.", "DATE,DATE", parse_date
    )


@dataclass(frozen=True, kw_only=True)
class IngestOptions(Options):
    wiki: str | None = declare_option(
        None, "The wiki's name. Default: from the files.", "NAME", parse_wiki_name
    )
    snapshot: str | None = declare_option(None, SNAPSHOT_HELP, "DATE", parse_date)
    namespaces: tuple[int, ...] = declare_option(
        (), "Keep only these namespaces' pages, by number. Default: all.", "0,14", parse_integer
    )
    partial: bool = declare_option(False, "Keep the complete pages of a truncated XML dump.")
    mirror: str = declare_option(
        WIKIMEDIA, "Where a wiki given by name is downloaded from.", "URL", str
    )
    parts: tuple[int, ...] = declare_option(
        (), "Download only these XML parts.", "1,2", parse_count
    )


@dataclass(frozen=True, kw_only=True)
class TopicsOptions(Selection):
    as_published: bool = declare_option(
        False, "Follow Wikimedia's pipeline row for row, quirks included."
    )
    by_title: bool = declare_option(False, "Score every link by its title, with no QIDs.")
    level: str = declare_option(
        "section", "What a score is for.", "section|article", ("section", "article")
    )
    length_filter: int = declare_option(
        500, "Drop sections with fewer characters.", "N", parse_count
    )
    keep_lists_and_tables: bool = declare_option(
        False, "Keep sections that hold a list or a table."
    )
    no_lead: bool = declare_option(False, "Drop the text before the first heading.")
    no_default_filters: bool = declare_option(False, "Keep appendix sections, dates and numbers.")
    page_filter: tuple[str, ...] = declare_files("Pages to exclude.")
    section_title_filter: tuple[str, ...] = declare_files("Headings to exclude.")
    table_filter: tuple[str, ...] = declare_files("Sections known to hold a table.")
    qid_filter: tuple[str, ...] = declare_files("Topics to exclude.")
    class_filter: tuple[str, ...] = declare_option(
        (),
        "Exclude instances of these Wikidata classes: QIDs, or `dates` and `numbers`.",
        "Q1,Q2",
        parse_wikidata_class,
    )
    handle_media: bool = declare_option(False, "Write links to files to the table section_media.")

    def __post_init__(self) -> None:
        super().__post_init__()
        needs_qids = self.as_published or self.qid_filter or self.class_filter
        if self.by_title and needs_qids:
            raise UsageError(
                "--by-title cannot be combined with --as-published, --qid-filter or "
                "--class-filter, which need QIDs."
            )


@dataclass(frozen=True, kw_only=True)
class TextOptions(Selection):
    format: str = declare_option(
        "parquet",
        "jsonl also writes a JSON line for each article, as wikiextractor does.",
        "parquet|jsonl",
        ("parquet", "jsonl"),
    )
    template_rules: tuple[str, ...] = declare_files("More rules for templates.")


@dataclass(frozen=True, kw_only=True)
class SizesOptions(Selection):
    pages: tuple[str, ...] = declare_files(
        "A named population: a list of page ids or titles.", "[NAME=]FILE"
    )


@dataclass(frozen=True, kw_only=True)
class ViewsOptions(Selection):
    events: tuple[str, ...] = declare_files(
        "Your own views, with wiki, title and timestamp, as CSV or Parquet."
    )


@dataclass(frozen=True, kw_only=True)
class CommonsOptions(Selection):
    exclude: tuple[str, ...] = declare_files("Files to exclude, such as placeholders.")


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    stages: tuple[str, ...] = declare_option(
        ("topics",), f"What follows ingest: {', '.join(STAGES)}.", "A,B", STAGES
    )


RUN_OPTIONS = (RunOptions, IngestOptions, TopicsOptions, TextOptions)
COMMAND_OPTIONS: dict[str, tuple[type[Options], ...]] = {
    "run": RUN_OPTIONS,
    "download": (DownloadOptions,),
    "ingest": (IngestOptions,),
    "topics": (TopicsOptions,),
    "text": (TextOptions,),
    "sizes": (SizesOptions,),
    "views": (ViewsOptions,),
    "commons": (CommonsOptions,),
}


def parse_options[T: Options](classes: Sequence[type[T]], values: Mapping[str, Any]) -> list[T]:
    """An instance of each class. A key that none of them declares is an error."""
    known = dict.fromkeys(declared.name for cls in classes for declared in fields(cls))
    if unknown := [name for name in values if name not in known]:
        raise UsageError(f"There is no option `{unknown[0]}`. There are: {', '.join(known)}.")
    return [cls.from_values(values) for cls in classes]
