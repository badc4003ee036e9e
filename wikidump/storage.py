"""Local paths, hdfs:// and s3:// behind pyarrow's file system interface."""

import ctypes
import os
import re
import shutil
import stat
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast
from urllib.parse import unquote

from pyarrow import ArrowException, fs

from wikidump.errors import UsageError, WikidumpError

URI = re.compile(r"(?P<scheme>[A-Za-z][A-Za-z0-9+]+)://(?P<host>[^/]*)(?P<path>.*)", re.DOTALL)
BUCKET_SCHEMES = ("s3", "gs")
# Python decodes each byte of a file name that is not UTF-8 as a surrogate.
UNSUPPORTED_CHARACTER = re.compile(r"[\0\ud800-\udfff]")


class Entry(NamedTuple):
    uri: str
    is_directory: bool
    size: int
    modified_ns: int

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]


def normalize_uri(location: str | os.PathLike[str]) -> str:
    """An absolute local path, or a URI. A symbolic link to a file keeps its own name."""
    text = os.fspath(location)
    if not text:
        raise UsageError("A path is empty. Use . for the working directory.")
    uri = URI.fullmatch(_check_characters(text))
    if not uri or uri["scheme"] == "file":
        path = Path(os.path.expanduser(unquote(uri["path"]) if uri else text))  # noqa: PTH111
        resolved = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        return _check_characters(str(resolved))
    if uri["scheme"].lower() in ("http", "https"):
        raise WikidumpError(
            f"{text} is a web address. Give the wiki's name, such as furwiki, to download its "
            "dump (with --mirror for another site), or download the file and give its path."
        )
    return re.sub(r"^s3[an]:", "s3:", text).rstrip("/")


def _check_characters(uri: str) -> str:
    if UNSUPPORTED_CHARACTER.search(uri):
        raise WikidumpError(f"{uri!r}: the path is not valid UTF-8 text. Rename it.")
    return uri


def is_local(uri: str) -> bool:
    return not URI.fullmatch(uri)


def to_spark_uri(uri: str) -> str:
    return f"file:{uri}" if is_local(uri) else re.sub(r"^s3:", "s3a:", uri)


def get_file_system(uri: str) -> tuple[Any, str]:
    """The file system of `uri`, and the path on it."""
    parts = URI.fullmatch(_check_characters(uri))
    if not parts:
        return fs.LocalFileSystem(), uri
    bucket = parts["host"] if parts["scheme"] in BUCKET_SCHEMES else ""
    return _connect_file_system(f"{parts['scheme']}://{parts['host']}/"), bucket + parts["path"]


@cache
def _connect_file_system(root: str) -> Any:
    try:
        return fs.FileSystem.from_uri(root)[0]
    except (OSError, ArrowException) as error:
        raise WikidumpError(
            f"Cannot reach {root}: {error}. Check the address and the credentials; "
            "hdfs:// also needs HADOOP_HOME and CLASSPATH, as docs/cluster.md describes."
        ) from error


def _to_entry(uri: str, info: Any) -> Entry:
    return Entry(uri, info.type == fs.FileType.Directory, info.size or 0, info.mtime_ns or 0)


def get_entry(uri: str) -> Entry | None:
    """None if nothing is at `uri`. A dangling symbolic link is a file that cannot be opened."""
    if is_local(uri):  # not through pyarrow, which rejects a name that is not UTF-8
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.stat(uri, follow_symlinks=Path(uri).exists())  # noqa: PTH116
            return Entry(uri, stat.S_ISDIR(status.st_mode), status.st_size, status.st_mtime_ns)
        return None
    file_system, path = get_file_system(uri)
    info = file_system.get_file_info(path)
    return None if info.type == fs.FileType.NotFound else _to_entry(uri, info)


def list_directory(directory: str) -> list[Entry]:
    """The entries, sorted by name. Empty if there is no such directory."""
    entry = get_entry(directory)
    if not entry or not entry.is_directory:
        return []
    if is_local(directory):
        return sorted(filter(None, map(get_entry, map(str, Path(directory).iterdir()))))
    file_system, path = get_file_system(directory)
    found = file_system.get_file_info(fs.FileSelector(path, allow_not_found=True))
    return sorted(_to_entry(f"{directory}/{info.base_name}", info) for info in found)


def list_parquet_files(directory: str) -> list[str]:
    return list_data_files(directory, (".parquet",))


def list_data_files(
    directory: str, suffixes: tuple[str, ...] = (".parquet", ".jsonl")
) -> list[str]:
    entries = list_directory(directory)
    return [e.uri for e in entries if e.name.endswith(suffixes) and not e.name.startswith(".")]


def open_file(uri: str) -> BinaryIO:
    """Seekable, so that a task reads only its own range."""
    file_system, path = get_file_system(uri)
    # Opening a FIFO would block until something writes to it.
    if is_local(uri) and os.path.lexists(uri) and not Path(uri).is_file():
        raise WikidumpError(
            f"{uri} is not a regular file, but a pipe, device, directory or dangling link. "
            "Save its content to a file, and give that."
        )
    return cast(BinaryIO, file_system.open_input_file(path))


def read_bytes(uri: str) -> bytes:
    with open_file(uri) as file:
        return file.read()


def _create_parent(uri: str) -> tuple[Any, str]:
    file_system, path = get_file_system(uri)
    file_system.create_dir(path.rpartition("/")[0])
    return file_system, path


def create_file(uri: str) -> BinaryIO:
    file_system, path = _create_parent(uri)
    return cast(BinaryIO, file_system.open_output_stream(path, compression=None))


@contextmanager
def create_atomically(uri: str) -> Iterator[BinaryIO]:
    """The file appears when it is complete, so a task that runs twice leaves one valid copy."""
    temporary_uri = f"{uri.rpartition('/')[0]}/.{uuid.uuid4().hex}"
    with create_file(temporary_uri) as file:
        yield file
    move_path(temporary_uri, uri)


def write_atomically(uri: str, content: bytes) -> None:
    with create_atomically(uri) as file:
        file.write(content)


def move_path(source: str, target: str) -> None:
    file_system, target_path = _create_parent(target)
    file_system.move(get_file_system(source)[1], target_path)


def copy_file(source: str, target: str) -> None:
    """Copy an immutable file, as a hard link where the file system has them."""
    file_system, target_path = _create_parent(target)
    if is_local(source):
        with suppress(OSError):
            return os.link(source, target)
    return cast(None, file_system.copy_file(get_file_system(source)[1], target_path))


def remove_path(uri: str) -> None:
    if entry := get_entry(uri):
        file_system, path = get_file_system(uri)
        if entry.is_directory and is_local(uri):
            # The tasks of a cancelled job may still be writing here.
            shutil.rmtree(uri, ignore_errors=True)
        else:
            (file_system.delete_dir if entry.is_directory else file_system.delete_file)(path)


def replace_files(
    source: str, target: str, new_names: Collection[str], old_names: Collection[str]
) -> None:
    """Move `new_names` from `source` to `target`, and delete `old_names` there. Idempotent.

    The step is atomic if `target` is local and has no other entries.
    """
    staged = [entry for entry in list_directory(source) if entry.name in new_names]
    present = list_directory(target)
    obsolete = [e for e in present if e.name in old_names and not e.is_directory]
    if is_local(target) and len(staged) == len(new_names) > 0 and obsolete == present:
        if not get_entry(target):
            return move_path(source, target)
        if not Path(target).is_symlink() and _swap_directories(source, target):
            return None
    for entry in staged:
        move_path(entry.uri, f"{target}/{entry.name}")
    for entry in obsolete:
        remove_path(entry.uri)
    return None


def _swap_directories(first: str, second: str) -> bool:
    """Atomically, on Linux and macOS. False if the file system cannot."""
    libc, paths = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
    at_fdcwd, rename_exchange = -100, 2
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(at_fdcwd, paths[0], at_fdcwd, paths[1], rename_exchange)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(*paths, rename_exchange)
