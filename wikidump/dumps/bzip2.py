"""Reads bzip2 from any offset, block by block, with no index.

A block starts at any bit with a 48-bit marker, and is a valid stream once it is wrapped in a header
and a trailer. From its first block on, a reader validates every bit: each belongs to a stream
header, a block with a correct checksum, or a trailer. A reader that starts mid-file cannot validate
the bytes before its first block, so the previous reader must continue up to that block.
"""

import io
from collections import deque
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import indexed_bzip2
import numpy as np

from wikidump.errors import make_corruption_error, make_truncation_error

BLOCK_MARKER, END_MARKER = 0x314159265359, 0x177245385090
MARKER_BITS, CRC_BITS, HEADER_BYTES = 48, 32, 4
READ_BYTES = TYPICAL_BLOCK_BYTES = 1 << 20
# A block holds 900 kB at most, and incompressible data grows by far less than this.
MAX_BLOCK_BITS = 8 * (2 << 20)
# Either marker can occur by chance inside a block, about once in 16 terabytes.
MAX_FALSE_MARKERS = 3


class Marker(NamedTuple):
    bit: int
    is_block: bool


def _build_signatures() -> dict[int, list[int]]:
    """Maps each aligned byte pair that a marker's first 31 bits can contain to its bit offsets."""
    signatures: dict[int, list[int]] = {}
    for marker in BLOCK_MARKER, END_MARKER:
        for shift in range(16):
            signatures.setdefault(marker >> (MARKER_BITS - 16 - shift) & 0xFFFF, []).append(shift)
    return signatures


SIGNATURES = _build_signatures()
IS_SIGNATURE = np.zeros(1 << 16, bool)
IS_SIGNATURE[np.array(list(SIGNATURES), ">u2").view("<u2")] = True


class BitBuffer:
    """The compressed bytes from the current block on, and the markers in them."""

    def __init__(self, file: BinaryIO, start: int) -> None:
        file.seek(start)
        self._file, self._start, self._data, self._searched = file, start, b"", 0
        self.markers: deque[Marker] = deque()

    @property
    def end(self) -> int:
        return self._start + len(self._data)

    def fill(self) -> bool:
        data = self._file.read(READ_BYTES)
        first = self.markers[0].bit // 8 - self._start if self.markers else self._searched - 2
        consumed = max(0, first - HEADER_BYTES) & ~1  # keeps a stream header before the marker
        self._data = self._data[consumed:] + data
        self._start, self._searched = self._start + consumed, self._searched - consumed
        # A marker near the end may be incomplete, so the next call searches there.
        search_end = max(self._searched, len(self._data) - (8 if data else 0)) & ~1
        pairs = np.frombuffer(self._data, "<u2", (search_end - self._searched) // 2, self._searched)
        for index in (np.flatnonzero(IS_SIGNATURE.take(pairs)) * 2 + self._searched).tolist():
            for shift in SIGNATURES[int.from_bytes(self._data[index : index + 2])]:
                bit = 8 * (self._start + index) - shift
                value = self.get_bits(bit, MARKER_BITS) if bit >= 8 * self._start else None
                if value in (BLOCK_MARKER, END_MARKER):
                    self.markers.append(Marker(bit, value == BLOCK_MARKER))
        self._searched = search_end
        return bool(data)

    def peek_marker(self, index: int) -> Marker | None:
        """Returns the marker at `index` in the queue, if it is within the maximum block size."""
        while len(self.markers) <= index:
            exceeds_limit = self.markers and 8 * self.end - self.markers[0].bit > 2 * MAX_BLOCK_BITS
            if exceeds_limit or not self.fill():
                break
        return self.markers[index] if index < len(self.markers) else None

    def get_bytes(self, offset: int, count: int) -> bytes:
        return self._data[offset - self._start : offset - self._start + count]

    def get_bits(self, bit: int, count: int) -> int:
        size = (bit % 8 + count + 7) // 8
        value = int.from_bytes(self.get_bytes(bit // 8, size).ljust(size, b"\0"))
        return value >> (8 * size - bit % 8 - count) & (1 << count) - 1

    def wrap_block(self, start: int, end: int) -> bytes:
        """Wraps the block between two bit offsets as a stream, whose checksum is the block's."""
        byte_count, extra_bits = divmod(end - start, 8)
        raw = np.frombuffer(self.get_bytes(start // 8, byte_count + 1), np.uint8)
        shift = start % 8
        body = raw[:-1] * np.uint8(1 << shift) | raw[1:] >> (8 - shift) if shift else raw[:-1]
        trailer = self.get_bits(end - extra_bits, extra_bits) << MARKER_BITS | END_MARKER
        trailer = trailer << CRC_BITS | self.get_bits(start + MARKER_BITS, CRC_BITS)
        padded_trailer = (trailer << (8 - extra_bits)).to_bytes(11)[: 10 + bool(extra_bits)]
        return b"BZh9" + body.tobytes() + padded_trailer


def read_blocks(file: BinaryIO, uri: str, start: int) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and content of each block that begins at or after the byte `start`."""
    buffer = BitBuffer(file, start)
    is_synchronized = start == 0
    if is_synchronized and not _skip_stream_header(buffer, uri, 0):
        return
    while marker := buffer.peek_marker(0):
        if marker.is_block and (content := _decompress_block(buffer)) is not None:
            is_synchronized = True
            yield marker.bit // 8, content
        elif not is_synchronized:
            buffer.markers.popleft()
        elif marker.is_block:
            if buffer.peek_marker(1) or buffer.fill():
                raise make_corruption_error(uri, marker.bit // 8, "bzip2 block checksum mismatch")
            raise make_truncation_error(uri, buffer.end, "its last bzip2 block is incomplete")
        elif not _skip_stream_header(buffer, uri, (marker.bit + MARKER_BITS + CRC_BITS + 7) // 8):
            return


def _decompress_block(buffer: BitBuffer) -> bytes | None:
    for index in range(1, 2 + MAX_FALSE_MARKERS):
        if not (next_marker := buffer.peek_marker(index)):
            break
        stream = io.BytesIO(buffer.wrap_block(buffer.markers[0].bit, next_marker.bit))
        try:
            # With more threads, this library skips what it cannot decode.
            with indexed_bzip2.open(stream, parallelization=1) as decoder:
                # One large read is faster than the many small ones that `read()` makes.
                content: bytes = decoder.read(TYPICAL_BLOCK_BYTES)
                if len(content) == TYPICAL_BLOCK_BYTES:
                    content += decoder.read()
        except RuntimeError, ValueError, IndexError:
            continue
        for _ in range(index):
            buffer.markers.popleft()
        return content
    return None


def _skip_stream_header(buffer: BitBuffer, uri: str, offset: int) -> bool:
    """Skips the stream header at `offset`. Returns False if the file ends there."""
    first_bit = 8 * (offset + HEADER_BYTES)
    while buffer.end < offset + 32 and buffer.fill():
        pass
    if buffer.end == offset:
        return False
    if buffer.end < offset + HEADER_BYTES + MARKER_BITS // 8:
        raise make_truncation_error(uri, buffer.end, "its last bzip2 stream is incomplete")
    header = buffer.get_bytes(offset, HEADER_BYTES)
    while buffer.markers and buffer.markers[0].bit < first_bit:
        buffer.markers.popleft()
    marker = buffer.peek_marker(0)
    if not (b"BZh1" <= header <= b"BZh9" and marker and marker.bit == first_bit):
        raise make_corruption_error(uri, offset, "expected a bzip2 stream header")
    return True
