"""One archive of our code and the installed libraries that tasks import, compiled ones included."""

import hashlib
import os
import tarfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wikidump.cache import get_cache_directory
from wikidump.own_packages import ROOT, STAGE_PACKAGES

DISTRIBUTION = "wikidump-topics"
# Workers have Spark's own pyspark, and the rest of these run only on the driver.
NOT_SHIPPED = frozenset(["pyspark", "click", "duckdb", "jinja2", "pygal", "requests", "rich"])
MAX_ARCHIVES = 2


def build_archive() -> Path:
    """Built once for each version of the code and its libraries."""
    files = dict(_list_own_files()) | dict(_list_library_files(DISTRIBUTION, set(NOT_SHIPPED)))
    stamps = [(name, path.stat().st_mtime_ns) for name, path in sorted(files.items())]
    key = hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
    archive = get_cache_directory() / f"environment-{key}.tar"
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        older = sorted(archive.parent.glob("environment-*.tar"), key=lambda a: -a.stat().st_mtime)
        for path in older[MAX_ARCHIVES - 1 :]:
            path.unlink(missing_ok=True)
        temporary = archive.with_suffix(f".{os.getpid()}")
        with tarfile.open(temporary, "w", dereference=True) as tar:
            for name, path in files.items():
                tar.add(path, name)
        temporary.replace(archive)
    return archive


def _list_own_files() -> Iterator[tuple[str, Path]]:
    for package in "wikidump", *STAGE_PACKAGES:
        for directory, _, names in os.walk(ROOT / package, followlinks=True):
            for path in (Path(directory, name) for name in names if not name.endswith(".pyc")):
                yield path.relative_to(ROOT).as_posix(), path


def _list_library_files(distribution: str, visited: set[str]) -> Iterator[tuple[str, Path]]:
    for requirement in map(Requirement, metadata.requires(distribution) or ()):
        name = canonicalize_name(requirement.name)
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and name not in visited:
            visited.add(name)
            for file in metadata.files(name) or ():
                path = Path(file.locate())
                unneeded = {"..", "tests", "include", "__pycache__"}.intersection(file.parts)
                if not unneeded and path.is_file():
                    yield file.as_posix(), path
            yield from _list_library_files(name, visited)
