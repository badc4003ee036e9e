"""Streams the one file in a 7z archive. py7zr pushes its output, so a thread writes to a pipe."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory


class _PipeWriter(NullIO, WriterFactory):
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe

    def create(self, filename: str) -> Py7zIO:
        return self

    def write(self, data: Any) -> int:
        return self._pipe.write(data)


class _RawFileAdapter(io.RawIOBase):
    """py7zr takes only the standard library's file types."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell  # type: ignore[method-assign]


class SevenZipReader(io.BufferedIOBase):
    def __init__(self, file: BinaryIO) -> None:
        read_end, write_end = os.pipe()
        self._pipe = io.BufferedReader(io.FileIO(read_end))
        self._executor = ThreadPoolExecutor(1)
        self._future = self._executor.submit(self._extract_file, file, os.fdopen(write_end, "wb"))

    @staticmethod
    def _extract_file(file: BinaryIO, pipe: BinaryIO) -> None:
        with pipe, py7zr.SevenZipFile(_RawFileAdapter(file)) as archive:  # type: ignore[arg-type]
            if (count := sum(not member.is_directory for member in archive.list())) != 1:
                raise OSError(f"the archive contains {count} files, expected 1")
            archive.extractall(factory=_PipeWriter(pipe))

    def read1(self, size: int = -1, /) -> bytes:
        data = self._pipe.read(size)
        if not data and (error := self._future.exception()):
            raise OSError(str(error) or type(error).__name__) from error
        return data

    def close(self) -> None:
        self._pipe.close()
        self._executor.shutdown()
        super().close()
