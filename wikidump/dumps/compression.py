"""Reads any byte range of a file as decompressed chunks of bounded size."""

import codecs
import io
import lzma
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

from isal import igzip, isal_zlib

from wikidump import storage
from wikidump.dumps.bzip2 import read_blocks
from wikidump.errors import (
    DOWNLOAD_AGAIN,
    WikidumpError,
    make_corruption_error,
    make_truncation_error,
)

READ_BYTES = 1 << 20
MAGIC_NUMBERS = {
    b"BZh": "bzip2",
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"\x5d\0\0": "xz",  # its predecessor, .lzma
    b"7z\xbc\xaf\x27\x1c": "7z",
}
# The approximate ratio of decompressed size to file size.
COMPRESSION_RATIOS = {"none": 1, "bzip2": 4, "gzip": 4, "xz": 5, "7z": 5}


class Chunk(NamedTuple):
    offset: int  # in the compressed file
    data: bytes


@dataclass(frozen=True)
class FileSplit:
    """The part of a file that one task reads: the chunks with `start <= offset < end`."""

    uri: str
    compression: str
    encoding: str = "utf-8"
    start: int = 0
    end: float = math.inf

    @property
    def is_splittable(self) -> bool:
        return self.compression in ("none", "bzip2") and self.encoding.startswith("utf-8")

    @property
    def content_offset(self) -> int:
        """The offset that messages give for the first byte of `read_chunks`."""
        if self.start:
            return self.start if self.compression == "none" else 0
        return len(codecs.BOM_UTF8) if self.encoding == "utf-8-sig" else 0

    @property
    def offset_description(self) -> str:
        """What a content offset counts, unless it is the offset in the file."""
        if not self.encoding.startswith("utf-8"):
            return " of the content converted to UTF-8"
        if self.compression == "none":
            return ""
        origin = f" from the first bzip2 block at or after byte {self.start:,}"
        return " of the decompressed content" + (origin if self.start else "")

    def make_content_error(
        self, offset: int, problem: str, remedy: str = DOWNLOAD_AGAIN
    ) -> WikidumpError:
        position = f"at byte {offset:,}{self.offset_description}"
        return WikidumpError(f"{self.uri}, {position}: {problem}. {remedy}")

    def make_truncation_error(self, problem: str) -> WikidumpError:
        return make_truncation_error(self.uri, self.get_file_size(), problem)

    def get_file_size(self) -> int:
        entry = storage.get_entry(self.uri)
        return entry.size if entry else 0

    def split(self, count: int) -> list[FileSplit]:
        """Returns up to `count` splits of equal size that cover the file."""
        if not self.is_splittable:
            return [self]
        size = self.get_file_size()
        starts = sorted({size * index // count for index in range(count)})
        ranges = zip(starts, [*starts[1:], math.inf], strict=True)
        return [replace(self, start=start, end=end) for start, end in ranges]

    def read_chunks(self) -> Iterator[Chunk]:
        """Yields UTF-8 from `start` to the end of the file. The caller decides when to stop."""
        with storage.open_file(self.uri) as file:
            chunks = self._decompress(file)
            if self.encoding == "utf-8" or self.start:
                yield from chunks
                return
            decoder = codecs.getincrementaldecoder(self.encoding)()
            for offset, data in chunks:
                try:
                    yield Chunk(offset, decoder.decode(data).encode())
                except UnicodeError as error:
                    problem = f"the content is not valid {self.encoding}"
                    raise make_corruption_error(self.uri, offset, problem) from error

    def _decompress(self, file: BinaryIO) -> Iterator[Chunk]:
        if self.compression == "bzip2":
            return map(Chunk._make, read_blocks(file, self.uri, self.start))
        if self.compression == "none":
            return self._read_uncompressed(file)
        return self._read_stream(file)

    def _read_uncompressed(self, file: BinaryIO) -> Iterator[Chunk]:
        offset = file.seek(self.start)
        # A chunk boundary at `end` assigns each byte to exactly one split.
        for limit in self.end, math.inf:
            while data := file.read(int(min(READ_BYTES, max(limit - offset, 0)))):
                yield Chunk(offset, data)
                offset += len(data)

    def _read_stream(self, file: BinaryIO) -> Iterator[Chunk]:
        opener: Callable[[BinaryIO], io.BufferedIOBase]
        if self.compression == "7z":
            from wikidump.dumps.sevenzip import SevenZipReader as opener
        else:
            opener = igzip.open if self.compression == "gzip" else lzma.open
        try:
            with opener(file) as stream:
                while data := stream.read1(READ_BYTES):
                    yield Chunk(file.tell(), data)
        except EOFError as error:
            problem = f"its {self.compression} stream does not end"
            raise make_truncation_error(self.uri, file.tell(), problem) from error
        except (OSError, lzma.LZMAError, isal_zlib.error) as error:  # type: ignore[misc]
            problem = f"the {self.compression} data is corrupt ({error})"
            raise make_corruption_error(self.uri, file.tell(), problem) from error


def detect_compression(uri: str) -> str:
    with storage.open_file(uri) as file:
        head = file.read(8)
    return next((name for magic, name in MAGIC_NUMBERS.items() if head.startswith(magic)), "none")
