"""The disk cache of machine code. Entries are named by content, so none is ever stale."""

import contextlib
import hashlib
import os
from pathlib import Path

from sim.support.cache_folder import cache_folder
from sim.support.files import atomic_write

MAX_BYTES = 256 * 2**20
_CHECKSUM_BYTES = 32


def folder() -> Path:
    return Path(cache_folder())


def key_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def load(key: str, source: Path | None = None) -> bytes | None:
    """The content saved under `key`, unless it is missing or damaged."""
    path = (source or folder()) / f"{key}.code"
    try:
        data = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    checksum, content = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(key, content) else None


def save(key: str, content: bytes) -> None:
    """Keep `content`, and drop what has gone longest unused. A cache that cannot be written only costs time."""
    with contextlib.suppress(OSError):
        with atomic_write(folder() / f"{key}.code") as file:
            file.write(_checksum(key, content) + content)
        entries = sorted(
            ((path.stat(), path) for path in folder().glob("*.code")), key=lambda entry: -entry[0].st_mtime
        )
        size = 0
        for status, path in entries:
            size += status.st_size
            if size > MAX_BYTES:
                path.unlink(missing_ok=True)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
