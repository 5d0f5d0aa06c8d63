"""A solved program as an LLVM module: where each field lies, the functions, and what they share."""

import re

from sim.compiled.infer.program import Program
from sim.compiled.ir import layouts as k
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Kernel, Site, Specialization, Trap
from sim.compiled.ir.types import Field, Shape
from sim.compiled.lower.functions import FunctionWriter, register
from sim.compiled.lower.inlining import inlining_of
from sim.compiled.lower.operations import HEADER, REGISTER

_PRELUDE = f"""
define internal void @serve(i64 %site) nounwind noinline cold {{
%function = load ptr, ptr {register(k.SERVE)}
call void %function(i64 %site)
ret void
}}
define internal void @trap(i64 %site) nounwind noinline cold noreturn {{
call void @serve(i64 %site)
unreachable
}}
define internal preserve_mostcc void @ask(i64 %site, i64 %word) nounwind noinline cold {{
store i64 %word, ptr {register(k.ARGUMENTS)}
call void @serve(i64 %site)
ret void
}}
define internal ptr @allocate(i64 %size) nounwind alwaysinline {{
%top = load ptr, ptr {register(k.TOP)}{REGISTER}
%end = getelementptr i8, ptr %top, i64 %size
store ptr %end, ptr {register(k.TOP)}{REGISTER}
%limit = load ptr, ptr {register(k.LIMIT)}{REGISTER}
%is_full = icmp ugt ptr %end, %limit
br i1 %is_full, label %ask, label %done
ask:
call preserve_mostcc void @ask(i64 {k.MORE_MEMORY}, i64 0){REGISTER}
br label %done
done:
ret ptr %top
}}
define internal ptr @new_buffer(i64 %header, i64 %length, i64 %stride) nounwind noinline {{
%bytes = mul i64 %length, %stride
%size = add i64 %bytes, 8
%is_huge = icmp ugt i64 %length, {1 << 31}
%wanted = select i1 %is_huge, i64 {1 << 40}, i64 %size
%made = call ptr @allocate(i64 %wanted)
%extra = shl i64 %length, {k.EXTRA_SHIFT}
%whole = or i64 %header, %extra
store i64 %whole, ptr %made{HEADER}
%items = getelementptr i64, ptr %made, i64 1
call void @llvm.memset.p0.i64(ptr %items, i8 0, i64 %bytes, i1 0)
ret ptr %made
}}
define internal void @remember(ptr %object) nounwind alwaysinline {{
%header = load i64, ptr %object{HEADER}
%bit = and i64 %header, {k.CLEAN}
%is_clean = icmp ne i64 %bit, 0
br i1 %is_clean, label %ask, label %done
ask:
%word = ptrtoint ptr %object to i64
call preserve_mostcc void @ask(i64 {k.REMEMBER}, i64 %word){HEADER}
br label %done
done:
ret void
}}
define internal void @stamp(ptr %place) nounwind alwaysinline {{
%old = load i64, ptr %place
%serial = load i64, ptr {register(k.SERIAL)}{REGISTER}
%next = add i64 %serial, 1
%is_new = icmp eq i64 %old, 0
%stamp = select i1 %is_new, i64 %next, i64 %old
%last = select i1 %is_new, i64 %next, i64 %serial
store i64 %stamp, ptr %place
store i64 %last, ptr {register(k.SERIAL)}{REGISTER}
ret void
}}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare i64 @llvm.ctlz.i64(i64, i1)
declare double @llvm.copysign.f64(double, double)
"""
_PRELUDE += "".join(f"declare double @llvm.{name}.f64(double)\n" for name in ("fabs", "floor", "rint", "sqrt"))
_PRELUDE += "".join(
    f"declare {{i64, i1}} @llvm.s{name}.with.overflow.i64(i64, i64)\n" for name in ("add", "sub", "mul")
)


class Module:
    """`sites` numbers the calls to Python and the traps. `symbols` are the C functions that it needs."""

    def __init__(self, program: Program, entries: list[Specialization], functions: list[Specialization]) -> None:
        self.sites: dict[Site | Trap, int] = {}
        self.symbols: dict[str, str] = {}
        self.kernels: dict[tuple[object, ...], str] = {}
        self._strings: dict[str, str] = {}
        self._tags: dict[object, str] = dict.fromkeys(("raw", "header", "register"), "")
        self.global_words = 0
        for holder in program.holders.values():
            holder.size = _lay_out(holder, self.global_words) - self.global_words
            self.global_words += holder.size
        for number, shape in enumerate(program.shapes.values()):
            shape.number, shape.size = number, _lay_out(shape, 1) - 1
        for number, function in enumerate(functions):
            function.name = f"{re.sub(r'[^A-Za-z0-9_.]', '', function.source.name)}_{number}".lstrip(".")
        inlining = inlining_of(entries, functions)
        parts = [_PRELUDE, *(FunctionWriter(self, one).text(inlining[one]) for one in functions), self._entry(entries)]
        parts += [f"@registers = dso_local global [{k.GLOBALS + self.global_words} x i64] zeroinitializer, align 64"]
        parts += [*self.symbols.values(), *map(_static_string, self._strings.items()), '!0 = !{!"memory"}']
        for kind in range(1, 2 * len(self._tags), 2):
            parts += [f'!{kind} = !{{!"{kind}", !0, i64 0}}', f"!{kind + 1} = !{{!{kind}, !{kind}, i64 0}}"]
        self.text = "\n".join(parts)

    def _entry(self, entries: list[Specialization]) -> str:
        lines = ["define i64 @enter(i64 %which) nounwind {"]
        lines.append(
            "switch i64 %which, label %e0 [" + " ".join(f"i64 {n}, label %e{n}" for n in range(1, len(entries))) + "]"
        )
        for number, entry in enumerate(entries):
            result = entry.result.type
            call = f"%r{number} = call fastcc i64" if result.words else "call fastcc void"
            returned = f"%r{number}" if result.words else result.atom.value if result else k.DONE
            lines.append(f"e{number}:\n{call} @{entry.name}() noinline\nret i64 {returned}")
        return "\n".join([*lines, "}"])

    def string_for(self, text: str) -> str:
        return self._strings.setdefault(text, f"@text{len(self._strings)}")

    def number_for(self, site: Site | Trap) -> int:
        return self.sites.setdefault(site, len(self.sites))

    def symbol_for(self, kernel: Kernel) -> str:
        return self.kernels.setdefault(kernel[:3], f"kernel{len(self.kernels)}")

    def tag_for(self, field: Field) -> str:
        return self._tags.get(field) or self._tags.setdefault(field, f", !tbaa !{2 * len(self._tags) + 2}")

    def declare(self, symbol: str, result: str, parameters: str) -> str:
        """Under a name of its own, so that LLVM puts no other calculation in its place."""
        effects = " memory(none) willreturn" if set(f"{result}, {parameters}".split(", ")) == {"double"} else ""
        self.symbols[symbol] = f"declare {result} @c.{symbol}({parameters}) nounwind{effects}"
        return f"@c.{symbol}"


def _lay_out(shape: Shape, offset: int) -> int:
    if shape.is_buffer:
        shape.fields.setdefault(t.ITEM, Field(t.ITEM))
    for field in shape.fields.values():
        field.offset = offset
        offset += len(field.type.words) + bool(field.type and field.may_be_unset)
    return offset


def _static_string(entry: tuple[str, str]) -> str:
    text, name = entry
    data = text.encode()
    words = [len(data), 0, len(text)]
    words += [int.from_bytes(data[start : start + k.WORD], "little") for start in range(0, len(data), k.WORD)]
    words.insert(0, len(words) << k.EXTRA_SHIFT | k.STRING_SHAPE << k.SHAPE_SHIFT | k.STATIC | 1)
    return f"{name} = internal global [{len(words)} x i64] [{', '.join(f'i64 {word}' for word in words)}]"
