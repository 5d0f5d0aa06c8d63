"""Names as numbers, so that logs are typed columns and compiled code can compare strings."""

import functools
import hashlib

_names: dict[int, str] = {}


def digest(text: str) -> int:
    """A 63-bit hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), "little") >> 1


@functools.cache
def code_of(name: str) -> int:
    """The number that stands for `name`. It does not depend on which other names exist."""
    if not isinstance(name, str):
        raise TypeError(f"a name must be a string, not {name!r}")
    code = digest(name)
    _names[code] = name
    return code


def name_of(code: int) -> str:
    return _names[code]


def known_names() -> list[str]:
    return list(_names.values())
