"""Expanding the SOURCE arguments (files, directories, globs, URIs) to files."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from wikidump import storage
from wikidump.errors import WikidumpError
from wikidump.store.warehouse import MANIFESTS, WORK

WILDCARD = re.compile(r"[*?\[]")


def list_files(location: str) -> list[tuple[storage.Entry, bool]]:
    """Each file, and whether it was named explicitly."""
    uri = storage.normalize_uri(location)
    entry = storage.get_entry(uri)
    if entry and not entry.is_directory:
        return [(entry, True)]
    matches = [entry] if entry else list(_expand_glob(uri)) if WILDCARD.search(uri) else []
    if not matches:
        raise WikidumpError(
            f"{location}: there is no such file or directory. Check the path; "
            "to download a wiki, give its database name, such as furwiki or simplewiki."
        )
    visited: set[str] = set()
    return [(file, False) for match in matches for file in _walk_files(match, visited)]


def _walk_files(entry: storage.Entry, visited: set[str]) -> Iterator[storage.Entry]:
    if not entry.is_directory:
        yield entry
        return
    real_path = os.path.realpath(entry.uri)  # a symbolic link can form a cycle
    if real_path not in visited:
        visited.add(real_path)
        for child in storage.list_directory(entry.uri):
            if not child.name.startswith((".", "wiki_db=")) and child.name not in (MANIFESTS, WORK):
                yield from _walk_files(child, visited)


def _expand_glob(pattern: str) -> Iterator[storage.Entry]:
    directory, _, name = pattern.rpartition("/")
    if not WILDCARD.search(directory) or storage.get_entry(directory):
        parents = [directory or "/"]
    else:
        parents = [parent.uri for parent in _expand_glob(directory)]
    if name == "**":
        yield from (entry for parent in parents for entry in _walk_directories(parent))
    else:
        children = (child for parent in parents for child in storage.list_directory(parent))
        yield from (child for child in children if fnmatchcase(child.name, name))


def _walk_directories(uri: str) -> Iterator[storage.Entry]:
    if (entry := storage.get_entry(uri)) and entry.is_directory:
        yield entry
        for child in storage.list_directory(uri):
            yield from _walk_directories(child.uri)
