"""Reads a mirror's directory listings and checksum lists."""

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from urllib.parse import unquote

from lxml import etree

from wikidump.errors import WikidumpError
from wikidump.mirror.client import Mirror

PLAIN_FILE_NAME = re.compile(r"[A-Za-z0-9] [A-Za-z0-9_.-]*", re.X)
WIKI_NAME = re.compile(r"[a-z0-9_]* wik [a-z0-9_]+", re.X)
CHECKSUM_LINE = re.compile(r"^ ([0-9a-fA-F]{32,}) [ ]+ \*? (?:\./)? (.*\S)", re.X | re.M)

type Checksum = tuple[str, str]  # the hashlib algorithm and the hexadecimal digest


@dataclass(frozen=True)
class RemoteFile:
    """Only `name` is untrusted input from the mirror, so it is validated here."""

    directory: str
    name: str
    size: int | None = None
    checksum: Checksum | None = None

    def __post_init__(self) -> None:
        if not PLAIN_FILE_NAME.fullmatch(self.name):
            raise make_file_name_error(self.directory, self.name)


def make_file_name_error(directory: str, name: str) -> WikidumpError:
    return WikidumpError(
        f"The mirror lists {name!r} in {directory}, which is not the name of a dump file there. "
        "Choose another --mirror."
    )


def list_names(mirror: Mirror, directory: str, pattern: str) -> list[str]:
    """Returns the matching entries in descending order, so that the newest date is first."""
    names = {link.rstrip("/").rpartition("/")[2] for link in _read_links(mirror, directory)}
    return sorted((name for name in names if re.fullmatch(pattern, name)), reverse=True)


def read_checksums(mirror: Mirror, path: str, algorithm: str) -> dict[str, Checksum]:
    """Parses the output of sha1sum or sha256sum. Returns no entries if the file is missing."""
    text = (mirror.read(path) or b"").decode(errors="replace")
    return {name: (algorithm, digest) for digest, name in CHECKSUM_LINE.findall(text)}


def make_unknown_wiki_error(mirror: Mirror, wiki: str) -> WikidumpError:
    # Wikimedia's root is a home page, and backup-index.html lists the wikis.
    links = _read_links(mirror, "") + _read_links(mirror, "backup-index.html")
    wikis = sorted(set(filter(WIKI_NAME.fullmatch, "/".join(links).split("/"))))
    similar = difflib.get_close_matches(wiki, wikis, n=5)
    known = f"{'Similar names' if similar else 'Available wikis'}: {format_names(similar or wikis)}"
    return WikidumpError(
        f"{mirror.url} has no dumps of {wiki}. {known}. "
        "Give a database name such as enwiki or frwiktionary, or another --mirror."
    )


def list_dates(mirror: Mirror, directory: str) -> list[str]:
    """Returns the entries that are dates, as YYYY-MM-DD and newest first."""
    dates = []
    for name in list_names(mirror, directory, r"[0-9-]{8,10}"):
        with suppress(ValueError):
            dates.append(date.fromisoformat(name).isoformat())
    return dates


def format_names(names: Iterable[str], limit: int = 15) -> str:
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return (", ".join(names[:limit]) or "none") + rest


def _read_links(mirror: Mirror, path: str) -> list[str]:
    page = etree.HTML(mirror.read(path) or b"")
    return [] if page is None else [unquote(link.get("href", "")) for link in page.iter("a")]
