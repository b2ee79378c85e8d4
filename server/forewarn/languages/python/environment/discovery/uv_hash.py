"""The digest that uv takes of a path: SeaHash over the bytes that Rust's `Path::hash` writes."""

from __future__ import annotations

import os
from pathlib import PurePath

_MASK = 2**64 - 1
_SEEDS = (0x16F11FE89B0D677C, 0xB480A793D8E6C86C, 0x6FE2E5AAF078EBC9, 0x14F994A4C5259381)
_MULTIPLIER = 0x6EED0E9DA4D94A4F
# The discriminant of `std::path::Prefix::Disk`.
_DISK_PREFIX = 5


def hash_rust_path(path: PurePath) -> str:
    """Return the 16 hexadecimal digits of uv's `cache_digest` for the absolute `path`."""
    data, separator_bits = b"", 0
    if path.drive:
        data = _DISK_PREFIX.to_bytes(8, "little") + os.fsencode(path.drive[0].upper())
    for component in map(os.fsencode, path.parts[1:]):
        data += component
        separator_bits = (separator_bits + len(component)) & _MASK
        separator_bits = (separator_bits >> 2 | separator_bits << 62) & _MASK
    return _compute_seahash(data + separator_bits.to_bytes(8, "little")).to_bytes(8, "little").hex()


def _compute_seahash(data: bytes) -> int:
    state = list(_SEEDS)
    for index, offset in enumerate(range(0, len(data), 8)):
        word = int.from_bytes(data[offset : offset + 8], "little")
        state[index % 4] = _diffuse(state[index % 4] ^ word)
    return _diffuse(state[0] ^ state[1] ^ state[2] ^ state[3] ^ len(data))


def _diffuse(value: int) -> int:
    value = value * _MULTIPLIER & _MASK
    value ^= value >> 32 >> (value >> 60)
    return value * _MULTIPLIER & _MASK
