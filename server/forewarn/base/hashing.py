"""Hashes for cache keys and change detection. No persistent identifier may depend on them."""

from __future__ import annotations

from collections.abc import Iterable

try:
    # The class that hashlib exports. Importing hashlib loads OpenSSL, which slows every start.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

_DIGEST_BYTES = 16


def compute_checksum(data: bytes) -> str:
    """Return the BLAKE2b hash of `data` in hexadecimal."""
    return blake2b(data, digest_size=_DIGEST_BYTES).hexdigest()


def compute_digest(parts: Iterable[str]) -> str:
    """Return the checksum of `parts` joined by newlines."""
    return compute_checksum("\n".join(parts).encode(errors="backslashreplace"))
