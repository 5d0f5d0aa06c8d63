"""A specialization as an LLVM function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from sim.compiled.ir import types as t
from sim.compiled.ir.layouts import ARGUMENTS, DEPTH, ERROR, GLOBALS, OBJECT_TAG, SHAPE_MASK, SHAPE_SHIFT, WORD
from sim.compiled.ir.typed import Block, Instruction, Kernel, Site, Specialization, Trap, Value
from sim.compiled.ir.types import Field, Shape, Type
from sim.compiled.lower.operations import HEADER, OPERATIONS, RAW, REGISTER
from sim.compiled.lower.words import LLVM, ZERO, Words, is_tagged, tag_of
from sim.errors import Unsupported

MOST_DEPTH = 200  # well short of Python's own limit


class Module(Protocol):
    def string_for(self, text: str) -> str: ...
    def number_for(self, site: Site | Trap) -> int: ...
    def tag_for(self, field: Field) -> str: ...
    def symbol_for(self, kernel: Kernel) -> str: ...
    def declare(self, symbol: str, result: str, parameters: str) -> str: ...


def register(number: int) -> str:
    return f"getelementptr (i64, ptr @registers, i64 {number})"


def _result_type(words: str) -> str:
    return (
        "void" if not words else LLVM[words] if len(words) == 1 else "{" + ", ".join(LLVM[word] for word in words) + "}"
    )


def _typed(kinds: str, words: Sequence[str]) -> list[str]:
    return [f"{LLVM[kind]} {word}" for kind, word in zip(kinds, words, strict=True)]


class FunctionWriter(Words):
    def __init__(self, module: Module, specialization: Specialization) -> None:
        super().__init__(module.string_for)
        self.module, self.specialization = module, specialization
        self.label = ""
        self.incoming: dict[Block, list[tuple[str, list[str]]]] = defaultdict(list)
        self.guards: dict[int, None] = {}
        self.remembered: set[Value] = set()

    def text(self, inlining: str) -> str:
        own, declared = self.specialization, []
        for number, block in enumerate(own.blocks):
            block.label = f"b{number}"
        for parameter in [*own.parameters, *(value for block in own.blocks for value in block.parameters)]:
            parameter.words = [self.name() for _ in parameter.type.words]
        for parameter in own.parameters:
            declared += _typed(parameter.type.words, parameter.words) if parameter.is_needed else []
        bodies = {block: self._body(block) for block in _dominators_first(own.entry)}
        result = _result_type(own.result.type.words)
        lines = [f"define internal fastcc {result} @{own.name}({', '.join(declared)}) nounwind {inlining} {{"]
        for block, body in bodies.items():
            lines.append(f"{block.label}:")
            needed = [pair for p in block.parameters if p.is_needed for pair in zip(p.type.words, p.words, strict=True)]
            for place, (kind, name) in enumerate(needed):
                sources = ", ".join(f"[{words[place]}, %{label}]" for label, words in self.incoming[block])
                lines.append(f"{name} = phi {LLVM[kind]} {sources}")
            lines += body
        lines += [f"trap{number}:\ncall void @trap(i64 {number})\nunreachable" for number in self.guards]
        return "\n".join([*lines, "}"])

    def _body(self, block: Block) -> list[str]:
        self.lines, self.label, self.remembered = [], block.label, set()
        if block is self.specialization.entry and self.specialization.is_recursive:
            self._guard(
                self.let(f"icmp sgt i64 {self._count_depth(1)}, {MOST_DEPTH}"),
                Trap("calls are nested very deeply", None),
            )
        for step in block.instructions:
            if step.is_needed or step.name == "jump":
                step.words = getattr(self, "_" + step.name)(step, *step.arguments) or ()
        return self.lines

    def _as(self, value: Value, type_: Type) -> Sequence[str]:
        return self.converted(value.words, value.type, type_)

    def _guard(self, has_failed: str, trap: Trap) -> None:
        self.guards[number := self.module.number_for(trap)] = None
        self._fork(has_failed, f"trap{number}")

    def _fork(self, condition: str, label: str) -> None:
        self.label = self.name()[1:]
        self.lines.append(f"br i1 {condition}, label %{label}, label %{self.label}\n{self.label}:")

    def _count_depth(self, change: int) -> str:
        depth = self.let(f"add i64 {self.let(f'load i64, ptr {register(DEPTH)}{REGISTER}')}, {change}")
        self.lines.append(f"store i64 {depth}, ptr {register(DEPTH)}{REGISTER}")
        return depth

    # Values

    def _convert(self, step: Instruction, value: Value) -> Sequence[str]:
        return self._as(value, step.type)

    def _pack(self, step: Instruction, *items: Value) -> Sequence[str]:
        return [word for item in items for word in item.words]

    def _part(self, step: Instruction, whole: Value) -> Sequence[str]:
        start = sum(len(item.words) for item in whole.type.atom.items[: step.detail])
        return whole.words[start : start + len(step.type.words)]

    def _primitive(self, step: Instruction, *operands: Value) -> Sequence[str]:
        (name, place), words = step.detail, [operand.words[0] if operand.words else "null" for operand in operands]
        if name == "same":
            return words
        if name.endswith("_checked"):
            pair = self.let(f"call {{i64, i1}} @llvm.s{name[:3]}.with.overflow.i64(i64 {words[0]}, i64 {words[1]})")
            self._guard(self.let(f"extractvalue {{i64, i1}} {pair}, 1"), Trap("an integer needs over 64 bits", place))
            return [self.let(f"extractvalue {{i64, i1}} {pair}, 0")]
        self.lines.append(OPERATIONS[name].format(*words, r=(result := self.name()), t=result + "t"))
        return [result] * len(step.type.words)

    # Memory

    def _at(self, base: str, offset: int) -> str:
        return register(GLOBALS + offset) if base == "" else self.let(f"getelementptr i64, ptr {base}, i64 {offset}")

    def _start(self, field: Field, place: Sequence[Value]) -> str:
        """Where the object's fields, or the buffer's item, are counted from."""
        if len(place) < 2:
            return place[0].words[0] if place else ""
        return self.let(
            f"getelementptr [{len(field.type.words)} x i64], ptr {place[0].words[0]}, i64 {place[1].words[0]}"
        )

    def _new(self, step: Instruction, *length: Value) -> Sequence[str]:
        shape = step.type.atom
        header = shape.number << SHAPE_SHIFT | 1
        if length:
            return [self.let(f"call ptr @new_buffer(i64 {header}, i64 {length[0].words[0]}, i64 {shape.size * WORD})")]
        made = self.let(f"call ptr @allocate(i64 {(1 + shape.size) * WORD})")
        self.lines.append(f"store i64 {header}, ptr {made}{HEADER}")
        for field in shape.fields.values():
            kinds = field.type.words + "i" * bool(field.type and field.may_be_unset)
            self._write(made, field, kinds, [ZERO[kind] for kind in kinds])
        return [made]

    def _write(self, base: str, field: Field, kinds: str, words: Sequence[str]) -> None:
        tag = self.module.tag_for(field)
        for offset, operand in enumerate(_typed(kinds, words), field.offset):
            self.lines.append(f"store {operand}, ptr {self._at(base, offset)}{tag}")

    def _load(self, step: Instruction, *place: Value) -> Sequence[str]:
        field, base = step.detail, self._start(step.detail, place)
        tag = self.module.tag_for(field)
        return [
            self.let(f"load {LLVM[kind]}, ptr {self._at(base, at)}{tag}")
            for at, kind in enumerate(field.type.words, field.offset)
        ]

    def _store(self, step: Instruction, *arguments: Value) -> None:
        (*place, value), field = arguments, step.detail
        base, words = self._start(field, place), self._as(value, field.type)
        if place and any(kind == "r" and word[0] == "%" for kind, word in zip(field.type.words, words, strict=True)):
            self._remember(place[0])
        self._write(base, field, field.type.words, words)
        if field.may_be_unset:
            self.lines.append(f"call void @stamp(ptr {self._at(base, field.offset + len(words))})")

    def _remember(self, owner: Value) -> None:
        if owner.name != "new" and owner not in self.remembered:
            self.remembered.add(owner)
            self.lines.append(f"call void @remember(ptr {owner.words[0]})")

    def _is_set(self, step: Instruction, *place: Value) -> Sequence[str]:
        address = self._at(self._start(step.detail, place), step.detail.offset + len(step.detail.type.words))
        return [self.let(f"zext i1 {self.let('icmp ne i64 ' + self.let(f'load i64, ptr {address}') + ', 0')} to i64")]

    def _move(self, step: Instruction, target: Value, to: Value, source: Value, start: Value, count: Value) -> None:
        field = target.type.atom.fields[t.ITEM]
        ends = [self._at(self._start(field, place), 1) for place in ((target, to), (source, start))]
        size = self.let(f"mul i64 {count.words[0]}, {WORD * len(field.type.words)}")
        self._remember(target)
        self.lines.append(f"call void @llvm.memmove.p0.p0.i64(ptr {ends[0]}, ptr {ends[1]}, i64 {size}, i1 0)")

    # Calls

    def _call(self, step: Instruction, *arguments: Value) -> Sequence[str]:
        callee, given = step.detail, []
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            given += _typed(argument.type.words, argument.words) if parameter.is_needed else []
        kinds = callee.result.type.words
        call = f"call fastcc {_result_type(kinds)} @{callee.name}({', '.join(given)})"
        if len(kinds) < 2:
            return [self.let(call)] if kinds else self.lines.append(call) or []  # type: ignore[func-returns-value]
        result = self.let(call)
        return [self.let(f"extractvalue {_result_type(kinds)} {result}, {place}") for place in range(len(kinds))]

    def _call_c(self, step: Instruction, *arguments: Value) -> Sequence[str]:
        result = _result_type(step.type.words)
        if step.detail is None:
            function, arguments = self.let(f"inttoptr i64 {arguments[0].words[0]} to ptr"), arguments[1:]
        else:
            function = self.module.declare(step.detail, result, ", ".join(LLVM[a.type.words] for a in arguments))
        call = f"call {result} {function}({', '.join(f'{LLVM[a.type.words]} {a.words[0]}' for a in arguments)})"
        call += RAW * (step.detail is None or step.detail.startswith("random_"))  # a draw changes only its generator
        return [self.let(call)] if step.type.words else self.lines.append(call) or []  # type: ignore[func-returns-value]

    def _call_python(self, step: Instruction, *arguments: Value) -> Sequence[str]:
        operands = [operand for argument in arguments for operand in _typed(argument.type.words, argument.words)]
        if len(operands) >= GLOBALS - ARGUMENTS:
            raise Unsupported(f"{step.detail.function.__name__} is given too many arguments")
        self.lines += [
            f"store {operand}, ptr {register(number)}" for number, operand in enumerate(operands, ARGUMENTS + 1)
        ]
        self.lines.append(f"call void @serve(i64 {self.module.number_for(step.detail)})")
        return [
            self.let(f"load {LLVM[kind]}, ptr {register(number)}")
            for number, kind in enumerate(step.type.words, ARGUMENTS + 1)
        ]

    def _call_kernel(self, step: Instruction, *arguments: Value) -> Sequence[str]:
        """It fills in a result and an error, and returns a status: 0, or -2 if its result is None."""
        kernel, given = step.detail, [f"ptr {register(ARGUMENTS + 2)}", f"ptr {register(ARGUMENTS + 1)}"]
        for kind, value in zip(kernel.words, arguments, strict=True):
            word, change = value.words[0], {"ptr": "inttoptr", "i8": "trunc"}.get(kind)
            given.append(f"{kind} {self.let(f'{change} i64 {word} to {kind}') if change else word}")
        symbol = self.module.declare(self.module.symbol_for(kernel), "i32", ", ".join(["ptr", "ptr", *kernel.words]))
        status = self.let(f"call i32 {symbol}({', '.join(given)})")
        is_bad = self.let(f"and i1 {self.let(f'icmp ne i32 {status}, 0')}, {self.let(f'icmp ne i32 {status}, -2')}")
        self._guard(is_bad, Trap("a kernel raises an error", kernel.place))
        if step.type is t.BOOL:
            return [self.let(f"zext i8 {self.let(f'load i8, ptr {register(ARGUMENTS + 2)}')} to i64")]
        return [
            self.let(f"load {LLVM[kind]}, ptr {register(at)}") for at, kind in enumerate(step.type.words, ARGUMENTS + 2)
        ]

    def _has_failed(self, step: Instruction) -> Sequence[str]:
        error = self.let(f"load ptr, ptr {register(ERROR)}{REGISTER}")
        return [self.let(f"zext i1 {self.let(f'icmp ne ptr {error}, null')} to i64")]

    def _take_error(self, step: Instruction) -> Sequence[str]:
        error = self.let(f"load ptr, ptr {register(ERROR)}{REGISTER}")
        self.lines.append(f"store ptr null, ptr {register(ERROR)}{REGISTER}")
        return [error]

    # Endings

    def _jump(self, step: Instruction, *arguments: Value) -> None:
        (target,) = step.successors
        pairs = zip(arguments, target.parameters, strict=True)
        words = [word for value, parameter in pairs if parameter.is_needed for word in self._as(value, parameter.type)]
        self.incoming[target].append((self.label, words))
        self.lines.append(f"br label %{target.label}")

    def _switch(self, step: Instruction, value: Value) -> None:
        labels = {
            atom: block.label for atoms, block in zip(step.detail, step.successors, strict=True) for atom in atoms
        }
        shapes = {atom.number: label for atom, label in labels.items() if isinstance(atom, Shape)}
        if is_tagged(value.type):
            cases, pointer = {tag_of(atom): label for atom, label in labels.items()}, value.words[1 % len(value.words)]
            if len(set(shapes.values())) < 2:
                return self._select(value.words[0], cases)
            cases[OBJECT_TAG] = objects = self.name()[1:]
            self._select(value.words[0], cases)
            self.lines.append(f"{objects}:")
        else:
            pointer = value.words[0]
            if t.NONE in labels:
                self._fork(self.let(f"icmp eq ptr {pointer}, null"), labels[t.NONE])
        number = self.let(f"lshr i64 {self.let(f'load i64, ptr {pointer}{HEADER}')}, {SHAPE_SHIFT}")
        return self._select(self.let(f"and i64 {number}, {SHAPE_MASK}"), shapes)

    def _select(self, word: str, cases: dict[int, str]) -> None:
        usual = list(cases.values())[-1]
        listed = " ".join(f"i64 {case}, label %{label}" for case, label in cases.items() if label != usual)
        self.lines.append(f"switch i64 {word}, label %{usual} [{listed}]")

    def _return(self, step: Instruction, value: Value | None = None) -> None:
        type_ = self.specialization.result.type
        words, whole = (
            self._as(value, type_) if value else [ZERO[kind] for kind in type_.words],
            _result_type(type_.words),
        )
        result = words[0] if len(words) == 1 else "undef" * bool(words)
        for place, operand in enumerate(_typed(type_.words, words) if len(words) > 1 else ()):
            result = self.let(f"insertvalue {whole} {result}, {operand}, {place}")
        if self.specialization.is_recursive:
            self._count_depth(-1)
        self.lines.append(f"ret {whole} {result}")

    def _raise(self, step: Instruction, error: Value) -> None:
        self.lines.append(f"store ptr {error.words[0]}, ptr {register(ERROR)}{REGISTER}")
        self._return(step)

    def _trap(self, step: Instruction) -> None:
        self.lines.append(f"call void @trap(i64 {self.module.number_for(step.detail)})\nunreachable")


def _dominators_first(entry: Block) -> list[Block]:
    """In reverse postorder, so that a value's words are known before they are used."""
    order, seen, path = [], {entry}, [(entry, iter(entry.instructions[-1].successors))]
    while path:
        after: Any = next((block for block in path[-1][1] if block not in seen), None)
        if after:
            seen.add(after)
            path.append((after, iter(after.instructions[-1].successors)))
        else:
            order.append(path.pop()[0])
    return order[::-1]
