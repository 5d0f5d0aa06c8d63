"""The few LLVM instructions that the translator needs, through llvmlite."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from sim.compiled.runtime import primitives

Word = Any  # an LLVM value; None while kinds are being inferred

I1, I8, I32, I64, DOUBLE, POINTER = (*map(ir.IntType, (1, 8, 32, 64)), ir.DoubleType(), ir.PointerType())
TYPES = {"b": I1, "i": I64, "f": DOUBLE, "r": POINTER, "8": I8, "w": I32, "v": ir.VoidType()}
ENTRY = "sojourn_enter"


class Module:
    def __init__(self) -> None:
        self.ir = ir.Module()
        self._alias_root = self.ir.add_metadata(["sojourn"])
        self._alias_tags: dict[str, Any] = {}
        self.externals: set[str] = set()
        self.call_python = self.function("call_python", "i", "", "noinline")
        self.fail = self.function("fail", "i", "", "noinline", "noreturn", "cold")
        self.unwind = self.function("unwind", "", "", "noinline", "noreturn", "cold")
        self._define_callbacks()

    def function(self, name: str, arguments: str, results: str, *attributes: str) -> Any:
        """Declare a function of ours. Its hidden first argument points to the registers."""
        returned = ir.LiteralStructType([TYPES[word] for word in results]) if results else TYPES["v"]
        signature = ir.FunctionType(returned, [POINTER, *(TYPES[word] for word in arguments)])
        function = ir.Function(self.ir, signature, self.ir.get_unique_name(name))
        function.linkage = "internal"
        for attribute in ("nounwind", *attributes):
            function.attributes.add(attribute)
        return function

    def external(self, name: str, arguments: str, result: str) -> Any:
        """Declare an LLVM intrinsic, or a C function. The prefix stops LLVM replacing that with an approximation."""
        symbol = name if name.startswith("llvm.") else f"c.{name}"
        if symbol not in self.ir.globals:
            returned = TYPES[result] if len(result) == 1 else ir.LiteralStructType([TYPES[word] for word in result])
            ir.Function(self.ir, ir.FunctionType(returned, [TYPES[word] for word in arguments]), symbol)
            self.externals.update([name] if symbol != name else [])
        return self.ir.globals[symbol]

    def alias_tag(self, name: str) -> Any:
        """Accesses with different tags never overlap, which lets LLVM keep fields in machine registers."""
        if name not in self._alias_tags:
            kind = self.ir.add_metadata([name, self._alias_root, I64(0)])
            self._alias_tags[name] = self.ir.add_metadata([kind, kind, I64(0)])
        return self._alias_tags[name]

    def define_entry(self, functions: Sequence[Any]) -> None:
        """Python calls `functions[n]` through this. An error jumps straight back here, with Python's exception set."""
        entry = ir.Function(self.ir, ir.FunctionType(I64, [POINTER, I64]), ENTRY)
        e = Emitter(self, entry)
        set_jump = self.external("_setjmp", "rr", "w")
        set_jump.attributes.add("returns_twice")
        jumped = e.builder.call(set_jump, [e.offset(e.registers, primitives.JUMP_BUFFER), POINTER(None)])
        with e.builder.if_then(e.builder.trunc(jumped, I1)):
            e.builder.ret(I64(0))
        e.set_register(primitives.STACK_LIMIT, e.op("sub", e.stack_address(), I64(1 << 19)))
        for number, function in enumerate(functions):
            with e.builder.if_then(e.compare("==", entry.args[1], I64(number))):
                result = e.call(function, [])
                e.builder.ret(e.convert("zext", result[0], "i") if result else I64(0))
        e.unreachable()
        e.finish()

    def _define_callbacks(self) -> None:
        e = Emitter(self, self.unwind)
        e.call_c("_longjmp", "rw", "v", [e.offset(e.registers, primitives.JUMP_BUFFER), I32(1)])
        e.unreachable()
        e.finish()

        e = Emitter(self, self.call_python)
        e.set_register(primitives.SITE, e.arguments[0])
        result = e.call_c("PyObject_CallNoArgs", "i", "i", [e.register(primitives.SERVE)])
        e.unwind_if(e.compare("==", result, I64(0)))
        e.call_c("Py_DecRef", "i", "v", [result])
        e.give([])
        e.finish()

        e = Emitter(self, self.fail)
        e.call(self.call_python, e.arguments)
        e.unreachable()
        e.finish()


class Emitter:
    """Writes one function."""

    def __init__(self, module: Module, function: Any) -> None:
        self.module, self.function = module, function
        self.registers, *self.arguments = function.args
        self._prologue = ir.IRBuilder(function.append_basic_block())
        self._first = function.append_basic_block()
        self.builder = ir.IRBuilder(self._first)

    def finish(self) -> None:
        self._prologue.branch(self._first)

    def constant(self, word: str, value: Any = 0) -> Word:
        return POINTER(None) if word == "r" else TYPES[word](float(value) if word == "f" else int(value))

    def op(self, name: str, *operands: Word) -> Word:
        return getattr(self.builder, name)(*operands)

    def convert(self, name: str, value: Word, word: str) -> Word:
        return getattr(self.builder, name)(value, TYPES[word])

    def compare(self, relation: str, left: Word, right: Word) -> Word:
        if left.type != DOUBLE:
            return self.builder.icmp_signed(relation, left, right)
        return (self.builder.fcmp_unordered if relation == "!=" else self.builder.fcmp_ordered)(relation, left, right)

    def stack_space(self, words: int) -> Word:
        """Zeroed room for a variable."""
        space = self._prologue.alloca(I64, max(words, 1))
        space.type = POINTER
        for index in range(words):
            self._prologue.store(I64(0), self._prologue.gep(space, [I64(index)], source_etype=I64))
        return space

    def stack_address(self) -> Word:
        return self.convert("ptrtoint", self.call_c("llvm.stacksave.p0", "", "r", []), "i")

    def offset(self, pointer: Word, index: int | Word, word: str = "i") -> Word:
        if isinstance(index, int) and index == 0:
            return pointer
        return self.builder.gep(pointer, [I64(index) if isinstance(index, int) else index], source_etype=TYPES[word])

    def load(self, pointer: Word, index: int | Word, word: str, tag: str = "") -> Word:
        """In memory a bool takes a whole word."""
        stored = "i" if word == "b" else word
        value = self._tagged(self.builder.load(self.offset(pointer, index, stored), typ=TYPES[stored]), tag)
        return self.builder.trunc(value, I1) if word == "b" else value

    def store(self, pointer: Word, index: int | Word, word: str, value: Word, tag: str = "") -> None:
        if word == "b":
            word, value = "i", self.builder.zext(value, I64)
        self._tagged(self.builder.store(value, self.offset(pointer, index, word)), tag)

    def _tagged(self, instruction: Any, tag: str) -> Any:
        if tag:
            instruction.set_metadata("tbaa", self.module.alias_tag(tag))
        return instruction

    def zero(self, pointer: Word, size: Word) -> None:
        self.call_c("llvm.memset.p0.i64", "r8ib", "v", [pointer, I8(0), size, I1(0)])

    def register(self, number: int, word: str = "i") -> Word:
        return self.load(self.registers, number, word, f"register {min(number, primitives.ARGUMENTS)}")

    def set_register(self, number: int, value: Word, word: str = "i") -> None:
        self.store(self.registers, number, word, value, f"register {min(number, primitives.ARGUMENTS)}")

    def call(self, function: Any, arguments: Sequence[Word]) -> list[Word]:
        return self.unpack(self.builder.call(function, [self.registers, *arguments]))

    def unpack(self, struct: Word) -> list[Word]:
        return [self.builder.extract_value(struct, i) for i in range(len(getattr(struct.type, "elements", ())))]

    def call_c(self, function: str | Word, arguments: str, result: str, values: Sequence[Word]) -> Word:
        """`function` is a name or an address."""
        if isinstance(function, str):
            return self.builder.call(self.module.external(function, arguments, result), values)
        signature = ir.FunctionType(TYPES[result], [TYPES[word] for word in arguments])
        return self.builder.call(self.builder.inttoptr(function, signature.as_pointer()), values)

    def call_python(self, site: int, *, returns: bool) -> None:
        self.call(self.module.call_python if returns else self.module.fail, [I64(site)])

    def unwind_if(self, condition: Word) -> None:
        with self.builder.if_then(condition, likely=False):
            self.call(self.module.unwind, [])
            self.unreachable()

    def give(self, values: Sequence[Word]) -> None:
        if not values:
            self.builder.ret_void()
            return
        struct = ir.Constant(self.function.ftype.return_type, ir.Undefined)
        for index, value in enumerate(values):
            struct = self.builder.insert_value(struct, value, index)
        self.builder.ret(struct)

    def new_block(self) -> Any:
        return self.function.append_basic_block()

    def block(self) -> Any:
        return self.builder.block

    def move_to(self, block: Any) -> None:
        self.builder.position_at_end(block)

    def jump(self, block: Any) -> None:
        self.builder.branch(block)

    def branch(self, condition: Word, yes: Any, no: Any) -> None:
        self.builder.cbranch(condition, yes, no)

    def switch(self, value: Word, default: Any) -> Any:
        return self.builder.switch(value, default)

    def add_case(self, switch: Any, number: int, block: Any) -> None:
        switch.add_case(I64(number), block)

    def phi(self, word: str, arrivals: Sequence[tuple[Word, Any]]) -> Word:
        node = self.builder.phi(TYPES[word])
        for value, block in arrivals:
            node.add_incoming(value, block)
        return node

    def unreachable(self) -> None:
        self.builder.unreachable()


class Silent:
    """Takes an emitter's place while kinds are being inferred, when the code would only be thrown away."""

    registers = None

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, _nothing)
        return _nothing

    def unpack(self, struct: Word) -> list[Word]:
        return [None, None]


def _nothing(*args: Any, **kwargs: Any) -> None:
    return None
