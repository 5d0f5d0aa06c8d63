"""Memory outside the heap that a compiled run changes in place: the items of arrays, and the states of generators."""

import cython
from cython.cimports.libc.string import memcpy


class Regions:
    """`kept` has what each held when it was added, end to end.

    Regions may overlap, so the earliest has the last word.
    """

    def __init__(self) -> None:
        self.starts, self.ends, self.kept = Addresses(), Addresses(), bytearray()

    def __len__(self) -> int:
        return self.starts.size

    def add(self, address: int, size: int) -> None:
        self.kept += cython.cast(cython.p_char, cython.cast(Word, address))[: cython.cast(Word, size)]
        self.starts.add(address)
        self.ends.add(len(self.kept))

    def offset(self, number: int) -> int:
        return self.ends.items[number - 1] if number else 0

    def contents(self) -> bytes:
        """What they hold now."""
        return b"".join(
            [
                cython.cast(cython.p_char, self.starts.items[number])[: self.offset(number + 1) - self.offset(number)]
                for number in range(self.starts.size)
            ]
        )

    def restore(self, contents: bytes) -> None:
        """Those that have been added since it was taken are put back as they first were, and forgotten."""
        given, size = cython.declare(cython.p_char, contents), cython.declare(Word, len(contents))
        kept = cython.declare(cython.p_char, self.kept)
        for number in range(self.starts.size - 1, -1, -1):
            start, end = self.offset(number), self.offset(number + 1)
            source = given if end <= size else kept
            memcpy(cython.cast(cython.p_char, self.starts.items[number]), source + start, end - start)
            if end > size:
                self.starts.size = self.ends.size = number
        if len(self.kept) > size:
            del self.kept[size:]

    def exchange(self) -> None:
        """Swap what they hold with what is kept, for runs that take turns. They must not overlap."""
        other = self.kept
        for number in range(self.starts.size):
            one, size = (
                cython.cast(cython.p_char, self.starts.items[number]),
                self.offset(number + 1) - self.offset(number),
            )
            while size:
                step = min(size, 512)
                memcpy(spare, one, step)
                memcpy(one, other, step)
                memcpy(other, spare, step)
                one, other, size = one + step, other + step, size - step
