"""A function for one set of argument types, as blocks of instructions in single-assignment form.

| Instruction | `arguments` | `detail` |
|---|---|---|
| `constant`, `parameter` | | |
| `convert` | a value, which is to be seen as of a wider or a narrower type | |
| `primitive` | numbers | the machine operation |
| `pack`, `part` | the items of a tuple; a tuple | none; the item's place |
| `new` | for a buffer, its length | |
| `load`, `store`, `is_set` | the object (none for a global), an index if it is a buffer, and the value | the `Field` |
| `move` | a buffer and a place in it, another pair to copy from, and a count | |
| `call` | the arguments | the `Specialization` |
| `call_c`, `call_python`, `call_kernel` | the arguments | the symbol; the `Site`; the `Kernel` |
| `has_failed`, `take_error` | | |

A block ends with `jump`, which passes values to the parameters of its successor; `switch`, whose `detail` has the atoms
that lead to each successor; `return`; `raise`; or `trap`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from sim.compiled.ir.types import NEVER, Slot, Type

ENDINGS = "jump", "switch", "return", "raise", "trap"


class Place(NamedTuple):
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}"


class Site(NamedTuple):
    """A call to Python with copies of values. Unless it `is_lasting`, a replay can undo or skip its effects."""

    function: Any
    arguments: tuple[Type, ...]
    keywords: tuple[str, ...]
    result: Type
    is_lasting: bool = False


class Kernel(NamedTuple):
    """A call to Numba. `words` are the types of its arguments in LLVM."""

    function: Any
    arguments: Any
    result: str
    words: tuple[str, ...]
    place: Place | None


class Trap(NamedTuple):
    """A point past which compiled code cannot follow Python, so that the run has to be replayed without it."""

    reason: str
    place: Place | None


class Instruction:
    __slots__ = ("arguments", "detail", "is_needed", "is_pure", "name", "successors", "type", "words")

    def __init__(self, name: str, type_: Type = NEVER, arguments: Any = (), detail: Any = None) -> None:
        self.name, self.type, self.arguments, self.detail = name, type_, arguments, detail
        self.successors: Any = ()
        self.is_pure = self.is_needed = False
        self.words: Any = ()  # its operands in LLVM


Value = Instruction


class Block:
    __slots__ = ("instructions", "label", "parameters")

    def __init__(self) -> None:
        self.parameters: list[Value] = []
        self.instructions: list[Instruction] = []
        self.label = ""


class Specialization:
    """A generator's has its frame for its one argument, and returns whether it has yielded."""

    def __init__(self, source: Any, arguments: tuple[Type, ...]) -> None:
        self.source, self.arguments = source, arguments
        self.parameters = [Value("parameter", type_) for type_ in arguments]
        self.result, self.raises = Slot(), Slot()
        self.entry = Block()
        self.called_from: Place | None = None  # the nearest place in the user's code
        self.context: Any = ()  # what tells the objects that it makes from those of its other specializations
        self.sites: frozenset[Any] = frozenset()  # the operations that made its arguments, and their makers
        self.visits: dict[Any, Any] = {}
        self.blocks: list[Block] = []  # those that can be reached, once the program is solved
        self.name, self.is_recursive = "", False

    def needed_steps(self) -> list[Instruction]:
        return [step for block in self.blocks for step in block.instructions if step.is_needed]
