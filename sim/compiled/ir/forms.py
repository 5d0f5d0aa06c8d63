"""A function as the front end leaves it: blocks of operations on named variables, with no types yet.

| Operation | `arguments` | `detail` |
|---|---|---|
| `constant` | | the value |
| `copy`, `unbind` | a variable; none | |
| `global`, `set_global` | none; the value | the name |
| `cell`, `read_cell`, `set_cell` | the first value, if any; the cell; the cell and the value | |
| `attribute`, `set_attribute` | the object, and the value | the name |
| `call`, `method` | the callee or the receiver, then the arguments | a `Call` |
| `early` | the receiver of a method, before arguments that might replace it | the name |
| `late` | what `early` gave, then as for `method` | a `Call` |
| `operate` | the operands | a function in `operator`, or one in `steps` |
| `tuple`, `list`, `set`, `dict`, `slice` | the parts | a tuple's stars; whether a loop goes over a set |
| `unpack` | the value | the numbers of targets before and after a star, or None for no star |
| `part` | what `unpack` gave | the place |
| `function` | what it captures, then its defaults | an `Inner` |
| `catching`, `raising` | the class that a `try` will catch, or that is about to be raised | |
| `poll` | | |
| `refuse` | | why this cannot be compiled |

A block ends with `jump`; `branch` on the truth of a value, or on whether it `is_number`; `is` or `isinstance` of two;
`return`; `raise`; or `yield` or `yield_from`, whose `detail` is the number of the place to resume at.
"""

from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple


class Call(NamedTuple):
    """`passing` has, for each argument, "" if it is positional, "*", "**" or its keyword."""

    passing: tuple[str, ...]
    method: str = ""


class Inner(NamedTuple):
    """A `def`, a lambda or a generator expression inside a function."""

    code: CodeType
    defaults: tuple[str, ...]


@dataclass(eq=False, slots=True)
class Operation:
    name: str
    target: str | None
    arguments: tuple[str, ...]
    detail: Any
    line: int
    successors: tuple["Block", ...] = ()


@dataclass(eq=False, slots=True)
class Block:
    """If an operation raises, the error is put in the variable `ERROR` and control passes to `handler`."""

    number: int
    handler: "Block | None"
    operations: list[Operation] = field(default_factory=list)
    live: tuple[str, ...] = ()  # the variables that are read from here on, before they are assigned
    entries: int = 0  # the ways into it

    def read_and_assigned(self) -> tuple[set[str], set[str | None]]:
        """The variables that it reads before it assigns them, and all that it assigns."""
        read = set[str]()
        for operation in reversed(self.operations):
            read.discard(operation.target or "")
            read.update(operation.arguments)
        return read, {operation.target for operation in self.operations}


ERROR = "%error"


class Resumption(NamedTuple):
    """Where a generator waits. `cleanups` has the manager of each `with` that it is in, and "" for a `finally`."""

    block: Block
    operation: Operation | None  # None before it has started
    live: tuple[str, ...]
    cleanups: tuple[str, ...]


@dataclass(eq=False)
class Function:
    """Its variables begin as what it has `captured`, in the order of `co_freevars`, and its `parameters`."""

    code: CodeType
    captured: tuple[str, ...]
    parameters: tuple[str, ...]
    blocks: list[Block] = field(default_factory=list)
    resumptions: list[Resumption] = field(default_factory=list)  # none unless it is a generator
    reassigned: frozenset[str] = frozenset()
    initialised: tuple[str, ...] = ()  # attributes that a constructor sets before anything could read them

    def count_entries(self) -> None:
        reached = [self.blocks[0]]
        reached[0].entries = 1
        for block in reached:
            for after in (*block.operations[-1].successors, *[block.handler] * 2):
                if after:
                    reached += [] if after.entries else [after]
                    after.entries += 1

    def find_live_variables(self) -> None:
        live: dict[Block, set[str]] = {block: set() for block in self.blocks}
        effects = [(block, *block.read_and_assigned()) for block in reversed(self.blocks)]
        changed = True
        while changed:
            changed = False
            for block, read, assigned in effects:
                found = set(read)
                for after in block.operations[-1].successors:
                    found |= live[after] - assigned
                if block.handler:
                    found |= live[block.handler] - {ERROR}
                if len(found) != len(live[block]):
                    live[block], changed = found, len(effects) > 1
        for block in self.blocks:
            block.live = tuple(sorted(live[block]))
        for number, (block, wait, _, cleanups) in enumerate(self.resumptions):
            needed = live[block]
            if wait:
                needed = live[wait.successors[0]] - {wait.target}
                needed |= live[block.handler] - {ERROR} if block.handler else set()
                needed |= {*wait.arguments} if wait.target or wait.name == "yield_from" else set()
            self.resumptions[number] = Resumption(block, wait, tuple(sorted(needed)), cleanups)
