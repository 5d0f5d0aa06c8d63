"""Bump allocation, and a copying collector (Cheney, 1970).

Collection happens only between events. No compiled function is running then, so the two root registers reach all that
is alive, and nothing has to count references.
"""

from sim.translator.runtime.primitives import (
    COUNTDOWN,
    EXTRA_SHIFT,
    LAYOUT_MASK,
    LAYOUTS,
    LIMIT,
    ORIGINS,
    ROOT,
    SERIAL,
    TOP,
    WORD,
    address_of,
    check_signals,
    more_memory,
    peek,
    poke,
    prefetch,
    rarely,
    register,
    set_register,
)

LOOK_AHEAD = 8  # items of a buffer
GENERATIONS = 8  # that follow an object at once, so that what is used together stays together


def allocate(size: int) -> int:
    if register(TOP) + size > register(LIMIT):
        _refill(size)
    address = register(TOP)
    set_register(TOP, address + size)
    return address


@rarely
def _refill(size: int) -> None:
    more_memory(size)


def poll() -> None:
    """Let Ctrl-C in, now and then."""
    set_register(COUNTDOWN, register(COUNTDOWN) - 1)
    if register(COUNTDOWN) < 0:
        _look_for_signals()


@rarely
def _look_for_signals() -> None:
    set_register(COUNTDOWN, 256)
    check_signals()


def identity(thing: object) -> int:
    """A number that stays with an object when it moves."""
    address = address_of(thing)
    if peek(address) >> EXTRA_SHIFT == 0:
        set_register(SERIAL, register(SERIAL) + 1)
        poke(address, peek(address) | register(SERIAL) << EXTRA_SHIFT)
    return peek(address) >> EXTRA_SHIFT


def collect() -> None:
    """Move what is alive to the chunk at TOP, which must be large enough for it."""
    first = scan = register(TOP)
    set_register(ROOT, _move(register(ROOT)))
    set_register(ORIGINS, _move(register(ORIGINS)))
    while scan < register(TOP):
        scan = _move_children(scan, first, GENERATIONS)


def _move_children(address: int, first: int, generations: int) -> int:
    """Return the end of the object at `address`. What is at `first` or beyond, up to TOP, has been moved already."""
    layout = _layout(peek(address))
    stride, pointers = peek(layout + WORD), peek(layout + 2 * WORD)
    item, end = address + WORD, address + _size(peek(address))
    while pointers and item < end:
        for pointer in range(pointers):
            field = item + peek(layout + (3 + pointer) * WORD)
            if field + LOOK_AHEAD * stride < end:
                prefetch_family(peek(field + LOOK_AHEAD * stride))
            child, top = peek(field), register(TOP)
            if child and not first <= child < top:
                poke(field, _move(child))
                if generations and register(TOP) > top:
                    _move_children(top, first, generations - 1)
        item += stride
    return end


def prefetch_family(address: int) -> None:
    """A timeout, its process and its frame are made together, and are moved together."""
    for line in range(-3, 3):
        prefetch(address + 64 * line)


def _layout(header: int) -> int:
    """The address of: whether it is a buffer, the bytes in an item, the pointers in an item, and their offsets."""
    return register(LAYOUTS) + peek(register(LAYOUTS) + ((header >> 1) & LAYOUT_MASK) * WORD)


def _size(header: int) -> int:
    layout = _layout(header)
    return WORD + peek(layout + WORD) * (header >> EXTRA_SHIFT if peek(layout) else 1)


def _move(address: int) -> int:
    header = peek(address)
    if header & 1 == 0:  # already moved: this is its new address
        return header
    size, target = _size(header), register(TOP)
    for word in range(size >> 3):
        poke(target + word * WORD, peek(address + word * WORD))
    set_register(TOP, target + size)
    poke(address, target)
    return target
