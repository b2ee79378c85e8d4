"""The text of a log file: decompressed, decoded, and refused if it is not text."""

from __future__ import annotations

import codecs
import io
import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING

from forewarn.base.types import ForewarnError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_CHUNK_BYTES = 32 * 1024
_MAX_COMPRESSION_LAYERS = 3
_ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# The block size, then the start of a block or the end of the stream. `BZh` alone could be text.
_BZIP2_MAGIC = tuple(b"BZh%d%s" % (n, tag) for n in range(1, 10) for tag in (b"1AY&", b"\x17rE8"))
# The name of each format and the module that reads it, by the first bytes of a file.
_DECOMPRESSORS = {
    (b"\x1f\x8b",): ("gzip", "gzip"),
    _BZIP2_MAGIC: ("bzip2", "bz2"),
    (b"\xfd7zXZ\0", b"\x5d\0\0"): ("xz", "lzma"),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): ("zstd", _ZSTD_MODULE),
}
_UNSUPPORTED_FORMATS = {
    b"PK\x03\x04": "a zip archive",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"Rar!\x1a\x07": "a rar archive",
    b"\x04\x22\x4d\x18": "compressed with lz4",
    b"\x1f\x9d": "compressed with `compress`",
    b"LZIP\x01": "compressed with lzip",
    b"%PDF-": "a PDF file",
}
_TAR_MAGIC_OFFSET = 257
# The control characters that neither terminals nor padding put in a log.
_BINARY_BYTES = bytes([*range(1, 7), *range(0x10, 0x1B), *range(0x1C, 0x20)])


class DamagedLogError(ForewarnError):
    """The compressed data ends early or is corrupt. The text before that point is valid."""


def read_log(file: io.BufferedIOBase, name: str) -> Iterator[str]:
    """Yield the text of `file` in chunks. `name` is for error messages."""
    head, rest = _split_head(_read_chunks(file))
    for _ in range(_MAX_COMPRESSION_LAYERS):
        for magic, (format_name, module_name) in _DECOMPRESSORS.items():
            if head.startswith(magic):
                chunks = _decompress(chain([head], rest), format_name, module_name, name)
                head, rest = _split_head(chunks)
                break
    yield from codecs.iterdecode(chain([head], rest), _get_encoding(head, name), "replace")


def _read_chunks(file: io.BufferedIOBase) -> Iterator[bytes]:
    # A short read is the end. Reading again would make a terminal wait for a second Ctrl-D.
    while len(chunk := file.read(_CHUNK_BYTES)) == _CHUNK_BYTES:
        yield chunk
    yield chunk


def _split_head(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return enough of the first bytes to tell the format, and the remaining chunks."""
    head = b""
    try:
        for chunk in chunks:
            if len(head := head + chunk) >= _CHUNK_BYTES:
                break
    except DamagedLogError as error:
        return head, _raise_when_read(error)
    return head, chunks


def _raise_when_read(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _decompress(
    chunks: Iterator[bytes], format_name: str, module_name: str, name: str
) -> Iterator[bytes]:
    try:
        module = import_module(module_name)
    except ImportError:
        raise ForewarnError(
            f"{name}: compressed with {format_name}, and this Python lacks {module_name}; "
            "decompress it first"
        ) from None
    try:
        with module.open(io.BufferedReader(_ChunkStream(chunks))) as file:
            # Unlike `read`, `read1` returns what precedes the damage before it raises.
            while chunk := file.read1(_CHUNK_BYTES):
                yield chunk
    # The modules' errors have no common base class.
    except Exception as error:
        raise DamagedLogError(
            f"{name}: cannot read all of its {format_name} data: {error}"
        ) from None


class _ChunkStream(io.RawIOBase):
    """A file made of chunks, since standard input cannot seek back over the head."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        if not (count := self._current.readinto(buffer)):
            self._current = io.BytesIO(next(self._chunks, b""))
            count = self._current.readinto(buffer)
        return count


def _get_encoding(head: bytes, name: str) -> str:
    """Return UTF-8, or the UTF-16 that PowerShell writes.

    Other data raises `ForewarnError`, since it would be reported as free of failures.
    """
    for magic, description in _UNSUPPORTED_FORMATS.items():
        if head.startswith(magic):
            raise ForewarnError(f"{name}: {description}; extract the log from it first")
    if head.startswith((b"ustar\0", b"ustar  \0"), _TAR_MAGIC_OFFSET):
        raise ForewarnError(f"{name}: a tar archive; extract the log from it first")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and head[2:4] != b"\0\0":
        return "utf-16"
    sample = head.strip(b"\0")
    if sample[:1024].count(0) > len(sample[:1024]) // 4 or _is_binary(sample):
        raise ForewarnError(
            f"{name}: binary data, or text that is neither UTF-8 nor UTF-16 with a byte order mark"
        )
    return "utf-8-sig"


def _is_binary(sample: bytes) -> bool:
    """Return whether `sample` has both control bytes and invalid UTF-8.

    Text in a legacy encoding has only invalid bytes, and a framed log has only control bytes.
    """
    control_count = len(sample) - len(sample.translate(None, _BINARY_BYTES))
    if control_count <= len(sample) // 100:
        return False
    return sample.decode(errors="replace").count("\ufffd") > len(sample) // 25
