"""Registers, and words at addresses. An object's address holds only until the next event."""

from typing import Any

from sim.compiled.ir.layouts import EXTRA_SHIFT, LOOPS, SERIAL, SIGNALS
from sim.compiled.runtime.primitives import machine, often, pure

IS_UNCHECKED = True


@often
def identity(thing: Any) -> int:
    """A number that stays with an object when it moves."""
    if machine("header", int, thing) >> EXTRA_SHIFT == 0:
        serial = machine("register", int, SERIAL) + 1
        machine("set_register", None, SERIAL, serial)
        machine("set_header", None, thing, machine("header", int, thing) | serial << EXTRA_SHIFT)
    return machine("header", int, thing) >> EXTRA_SHIFT


@often
def count_in(register: int, amount: int) -> int:
    total = machine("register", int, register) + amount
    machine("set_register", None, register, total)
    return total


@pure
def serial() -> int:
    """What tells one closure from another."""
    return count_in(SERIAL, 1)


def poll() -> None:
    """Let Ctrl-C in, now and then."""
    if count_in(LOOPS, 1) & 0xFFFFF == 0:
        machine("serve", None, SIGNALS)
