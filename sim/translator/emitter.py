"""The few LLVM instructions that the translator needs.

They are written as text. llvmlite's own builder takes longer over that than the rest of a warm start together.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from sim.translator.runtime import primitives

Word = Any  # an operand with its type, such as "i64 %v7"; None while kinds are being inferred

TYPES = {"b": "i1", "i": "i64", "f": "double", "r": "ptr", "8": "i8", "w": "i32", "v": "void"}
ENTRY = "sojourn_enter"
STACK_BYTES = 1 << 19  # for recursion

_INT_RELATIONS = {"<": "slt", "<=": "sle", ">": "sgt", ">=": "sge", "==": "eq", "!=": "ne"}
_FLOAT_RELATIONS = {"<": "olt", "<=": "ole", ">": "ogt", ">=": "oge", "==": "oeq", "!=": "une"}


class Function(NamedTuple):
    """One of ours. Its hidden first argument points to the registers."""

    name: str
    arguments: str
    results: str
    attributes: str


def _struct(words: str) -> str:
    return "{" + ", ".join(TYPES[word] for word in words) + "}" if words else "void"


def _bare(value: Word) -> str:
    return str(value.partition(" ")[2])


class Module:
    def __init__(self) -> None:
        self.parts: list[str] = ['!0 = !{!"sojourn"}']
        self.externals: set[str] = set()
        self._declared: set[str] = set()
        self._alias_tags: dict[str, str] = {}
        self._functions = 0
        self.call_python = self.function("call_python", "i", "", "noinline")
        self.fail = self.function("fail", "i", "", "noinline noreturn cold")
        self.unwind = self.function("unwind", "", "", "noinline noreturn cold")
        self._define_callbacks()

    def __str__(self) -> str:
        return "\n".join(self.parts)

    def function(self, name: str, arguments: str, results: str, attributes: str = "") -> Function:
        self._functions += 1
        return Function(f'@"{name}.{self._functions}"', arguments, results, attributes)

    def external(self, name: str, arguments: str, result: str) -> str:
        """Declare an LLVM intrinsic, or a C function. The prefix stops LLVM replacing that with an approximation."""
        symbol = f"@{name}" if name.startswith("llvm.") else f"@c.{name}"
        if symbol not in self._declared:
            self._declared.add(symbol)
            self.externals.update([] if name.startswith("llvm.") else [name])
            attributes = "returns_twice" if name == "_setjmp" else ""
            self.parts.append(f"declare {result} {symbol}({', '.join(TYPES[word] for word in arguments)}) {attributes}")
        return symbol

    def alias_tag(self, name: str) -> str:
        """Accesses with different tags never overlap, which lets LLVM keep fields in machine registers."""
        if name not in self._alias_tags:
            kind = 2 * len(self._alias_tags) + 1
            self.parts += [f'!{kind} = !{{!"{kind}", !0, i64 0}}', f"!{kind + 1} = !{{!{kind}, !{kind}, i64 0}}"]
            self._alias_tags[name] = f", !tbaa !{kind + 1}"
        return self._alias_tags[name]

    def define_entry(self, functions: Sequence[Function]) -> None:
        """Python calls `functions[n]` through this. An error jumps straight back here, with Python's exception set."""
        e = Emitter(self, Function(f"@{ENTRY}", "i", "i", ""))
        buffer = e.offset(e.registers, primitives.JUMP_BUFFER)
        jumped = e.compare("!=", e.call_c("_setjmp", "rr", "w", [buffer, e.constant("r")]), e.constant("w"))
        failed, start = e.new_block(), e.new_block()
        e.branch(jumped, failed, start)
        e.move_to(failed)
        e.give([e.constant("i")])
        e.move_to(start)
        e.set_register(primitives.STACK_LIMIT, e.op("sub", e.stack_address(), e.constant("i", STACK_BYTES)))
        switch = e.switch(e.arguments[0], failed)
        for number, function in enumerate(functions):
            e.move_to(block := e.new_block())
            e.add_case(switch, number, block)
            result = e.call(function, [])
            e.give([e.convert("zext", result[0], "i") if result else e.constant("i")])
        e.finish(linkage="")

    def _define_callbacks(self) -> None:
        e = Emitter(self, self.unwind)
        e.call_c("_longjmp", "rw", "v", [e.offset(e.registers, primitives.JUMP_BUFFER), e.constant("w", 1)])
        e.unreachable()
        e.finish()

        e = Emitter(self, self.call_python)
        e.set_register(primitives.SITE, e.arguments[0])
        result = e.call_c("PyObject_CallNoArgs", "i", "i", [e.register(primitives.SERVE)])
        e.unwind_if(e.compare("==", result, e.constant("i")))
        e.call_c("Py_DecRef", "i", "v", [result])
        e.give([])
        e.finish()

        e = Emitter(self, self.fail)
        e.call(self.call_python, e.arguments)
        e.unreachable()
        e.finish()


class Emitter:
    """Writes one function. A block is a list of lines, whose first is its label."""

    registers = "ptr %registers"

    def __init__(self, module: Module, function: Function) -> None:
        self.module, self.function = module, function
        self.arguments = [f"{TYPES[word]} %a{index}" for index, word in enumerate(function.arguments)]
        self._blocks: list[list[str]] = []
        self._values = 0
        self._prologue, self._block = self.new_block(), self.new_block()

    def finish(self, linkage: str = "internal") -> None:
        name, _, results, attributes = self.function
        self._prologue.append(f"br {_label(self._blocks[1])}")
        signature = f"{_struct(results)} {name}({', '.join([self.registers, *self.arguments])})"
        body = "\n".join(line for block in self._blocks for line in block)
        self.module.parts.append(f"define {linkage} {signature} nounwind {attributes} {{\n{body}\n}}")

    def _value(self, kind: str, instruction: str) -> Word:
        self._values += 1
        self._block.append(f"%v{self._values} = {instruction}")
        return f"{kind} %v{self._values}"

    def constant(self, word: str, value: Any = 0) -> Word:
        if word == "f":
            return f"double 0x{struct.pack('>d', value).hex()}"
        return "ptr null" if word == "r" else f"{TYPES[word]} {int(value)}"

    def op(self, name: str, first: Word, second: Word = None) -> Word:
        kind = first.partition(" ")[0]
        if name == "not":
            name, second = "xor", f"{kind} -1"
        return self._value(kind, f"{name} {first}, {_bare(second)}" if second else f"{name} {first}")

    def convert(self, name: str, value: Word, word: str) -> Word:
        return self._value(TYPES[word], f"{name} {value} to {TYPES[word]}")

    def compare(self, relation: str, left: Word, right: Word) -> Word:
        test = f"fcmp {_FLOAT_RELATIONS[relation]}" if left[0] == "d" else f"icmp {_INT_RELATIONS[relation]}"
        return self._value("i1", f"{test} {left}, {_bare(right)}")

    def stack_space(self, words: int) -> Word:
        """Zeroed room for a variable."""
        current, self._block = self._block, self._prologue
        space = self._value("ptr", f"alloca [{max(words, 1)} x i64]")
        self.zero(space, self.constant("i", words * primitives.WORD))
        self._block = current
        return space

    def stack_address(self) -> Word:
        return self.convert("ptrtoint", self.call_c("llvm.stacksave.p0", "", "r", []), "i")

    def offset(self, pointer: Word, index: int | Word, word: str = "i") -> Word:
        if index == 0:
            return pointer
        position = f"i64 {index}" if isinstance(index, int) else index
        return self._value("ptr", f"getelementptr inbounds {TYPES[word]}, {pointer}, {position}")

    def load(self, pointer: Word, index: int | Word, word: str, tag: str = "") -> Word:
        """In memory a bool takes a whole word."""
        if word == "b":
            return self.convert("trunc", self.load(pointer, index, "i", tag), "b")
        address = self.offset(pointer, index, word)
        return self._value(TYPES[word], f"load {TYPES[word]}, {address}{tag and self.module.alias_tag(tag)}")

    def store(self, pointer: Word, index: int | Word, word: str, value: Word, tag: str = "") -> None:
        if word == "b":
            word, value = "i", self.convert("zext", value, "i")
        self._block.append(f"store {value}, {self.offset(pointer, index, word)}{tag and self.module.alias_tag(tag)}")

    def zero(self, pointer: Word, size: Word) -> None:
        self.call_c("llvm.memset.p0.i64", "r8ib", "v", [pointer, "i8 0", size, "i1 0"])

    def register(self, number: int, word: str = "i") -> Word:
        return self.load(self.registers, number, word, f"register {min(number, primitives.ARGUMENTS)}")

    def set_register(self, number: int, value: Word, word: str = "i") -> None:
        self.store(self.registers, number, word, value, f"register {min(number, primitives.ARGUMENTS)}")

    def call(self, function: Function, arguments: Sequence[Word]) -> list[Word]:
        return self._call_for_struct(function.name, function.results, [self.registers, *arguments])

    def with_overflow(self, name: str, left: Word, right: Word) -> list[Word]:
        """The result of add, sub or mul, and whether it overflowed."""
        intrinsic = self.module.external(f"llvm.s{name}.with.overflow.i64", "ii", _struct("ib"))
        return self._call_for_struct(intrinsic, "ib", [left, right])

    def _call_for_struct(self, callee: str, results: str, values: Sequence[Word]) -> list[Word]:
        returned = self._call(callee, _struct(results), values)
        return [self._value(TYPES[word], f"extractvalue {returned}, {index}") for index, word in enumerate(results)]

    def call_c(self, function: str | Word, arguments: str, result: str, values: Sequence[Word]) -> Word:
        """`function` is a name, or a word that holds an address."""
        if " " in function:
            return self._call(_bare(self.convert("inttoptr", function, "r")), TYPES[result], values)
        return self._call(self.module.external(function, arguments, TYPES[result]), TYPES[result], values)

    def _call(self, callee: str, result: str, values: Sequence[Word]) -> Word:
        instruction = f"call {result} {callee}({', '.join(values)})"
        if result != "void":
            return self._value(result, instruction)
        self._block.append(instruction)
        return None

    def call_python(self, site: int, *, returns: bool) -> None:
        self.call(self.module.call_python if returns else self.module.fail, [self.constant("i", site)])

    def unwind_if(self, condition: Word) -> None:
        failed, fine = self.new_block(), self.new_block()
        self.branch(condition, failed, fine)
        self.move_to(failed)
        self.call(self.module.unwind, [])
        self.unreachable()
        self.move_to(fine)

    def give(self, values: Sequence[Word]) -> None:
        kind = _struct(self.function.results)
        returned = f"{kind} undef" if values else kind
        for index, value in enumerate(values):
            returned = self._value(kind, f"insertvalue {returned}, {value}, {index}")
        self._block.append(f"ret {returned}")

    def new_block(self) -> list[str]:
        self._blocks.append([f"b{len(self._blocks)}:"])
        return self._blocks[-1]

    def block(self) -> list[str]:
        return self._block

    def move_to(self, block: list[str]) -> None:
        self._block = block

    def jump(self, block: list[str]) -> None:
        self._block.append(f"br {_label(block)}")

    def branch(self, condition: Word, yes: list[str], no: list[str]) -> None:
        self._block.append(f"br {condition}, {_label(yes)}, {_label(no)}")

    def switch(self, value: Word, default: list[str]) -> list[str]:
        self._block += [f"switch {value}, {_label(default)} [", "]"]
        return self._block

    def add_case(self, switch: list[str], number: int, block: list[str]) -> None:
        switch.insert(-1, f"i64 {number}, {_label(block)}")

    def phi(self, word: str, arrivals: Sequence[tuple[Word, list[str]]]) -> Word:
        sources = ", ".join(f"[{_bare(value)}, %{block[0][:-1]}]" for value, block in arrivals)
        return self._value(TYPES[word], f"phi {TYPES[word]} {sources}")

    def unreachable(self) -> None:
        self._block.append("unreachable")


def _label(block: list[str]) -> str:
    return f"label %{block[0][:-1]}"


class Silent:
    """Takes an emitter's place while kinds are being inferred, when the code would only be thrown away."""

    registers = None

    def __getattr__(self, name: str) -> Any:
        setattr(Silent, name, _nothing)
        return getattr(self, name)

    def with_overflow(self, name: str, left: Word, right: Word) -> list[Word]:
        return [None, None]


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None
