"""Calls out of compiled code: to Numba's kernels, and to the functions that are left to Python."""

from __future__ import annotations

import inspect
import sys
import typing
from typing import Any

from sim.compiled.bridge import kernels
from sim.compiled.bridge.mirrors import Misfit, mirror_of
from sim.compiled.bridge.origins import Author
from sim.compiled.infer.elaboration.builder import Dead, Obstacle
from sim.compiled.infer.elaboration.calls import Keywords
from sim.compiled.infer.elaboration.formatting import Formatting
from sim.compiled.infer.elaboration.operators import is_number
from sim.compiled.infer.program import joined
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Kernel, Value
from sim.compiled.ir.types import BOOL, FLOAT, INT, Shape, is_fixed

_RETURNED = {"int64": INT.alone, "float64": FLOAT.alone, "bool": BOOL, "none": t.NONE.alone}
_ANNOTATED = {
    int: INT.alone,
    float: t.join(INT.alone, FLOAT.alone),
    bool: BOOL,
    str: t.STR.alone,
    type(None): t.NONE.alone,
}


class Foreign(Formatting):
    def call_left(self, function: Any, arguments: list[Value], keywords: Keywords) -> Value:
        """What it does may last, so from here on errors are raised in earnest, and not left to a replay."""
        returned = (
            typing.get_type_hints(function, include_extras=False).get("return")
            if "return" in function.__annotations__
            else None
        )
        if returned not in _ANNOTATED:
            raise Obstacle(f"annotate {function.__qualname__} to return int, float, bool, str or None")
        marks = vars(function)
        if not marks.get("undoable"):
            self.program.widen(self.program.caught, t.constant(BaseException).alone)
            self.program.widen(self.program.lasts, t.TRUE.alone)
        example = Value("constant", _ANNOTATED[returned])
        if returned in (int, float, bool):  # an annotation is loose about these
            kinds = [t.numpy_number(cls).alone for cls in _numpy_scalars(returned)]
            example.type = FLOAT.alone if "optional" in marks else joined([example.type, *kinds])
        try:
            call = self.call_python(function, example, arguments, keywords, "apart" in marks)
        except Obstacle:
            if "apart" in marks or self.source.author != Author.USER:
                raise
            self.program.widen(self.program.shows_objects, t.TRUE.alone)
            if self.has_ended():
                raise Dead from None
            self.trap("the run should never have begun")
        call.detail = call.detail._replace(is_lasting=not marks.get("undoable"))
        return call

    def call_kernel(self, kernel: Any, arguments: list[Value], keywords: Keywords) -> Value:
        try:
            bound = inspect.signature(kernels.function_in(kernel)).bind(*arguments, **keywords)
        except TypeError:
            self.trap("the arguments of a kernel do not fit")
        bound.apply_defaults()
        given = [value if isinstance(value, Value) else self.known(value) for value in bound.arguments.values()]
        return self.settled(self.pack(given), lambda settled: self._call_kernel(kernel, self.parts(settled)))

    def settled(self, value: Value, go_on: Any, splits_truths: bool = False) -> Value:
        """Call `go_on` for each way in which the items of a tuple can have one type apiece."""
        parts = self.parts(value) if is_fixed(value.type.atom) else []

        def settle(done: list[Value]) -> Value:
            if len(done) == len(parts):
                return go_on(self.pack(done, value.type.atom.kind) if parts else value)
            return self.each(
                parts[len(done)],
                lambda one: self.settled(one, lambda part: settle([*done, part])),
                lambda atom: bool if atom.cls is bool and not splits_truths else atom,
            )

        return settle([])

    def _call_kernel(self, kernel: Any, arguments: list[Value]) -> Value:
        described = tuple(_described(argument.type) for argument in arguments)
        try:
            signature = kernels.compiled_for(kernel, described).signature
        except Misfit as misfit:
            raise Obstacle(str(misfit)) from None
        words: list[tuple[str, Value]] = []
        for argument, declared in zip(arguments, signature.args, strict=True):
            words += self._flattened(
                self.call(self.constant(float), [argument]) if str(declared) == "float64" else argument
            )
        unliteral, declared = sys.modules["numba"].types.unliteral, signature.return_type
        names = [str(unliteral(part)) for part in getattr(declared, "types", [declared])]
        if not _RETURNED.keys() >= {*names} or (hasattr(declared, "types") and {"bool", "none"} & {*names}):
            raise Obstacle(f"a kernel may return a number or a tuple of them, not {declared}; fill an argument instead")
        result = _RETURNED[names[0]]
        if hasattr(declared, "types"):
            result = t.tuple_of(
                tuple(_RETURNED[name] for name in names), getattr(declared, "instance_class", tuple)
            ).alone
        detail = Kernel(kernel, described, str(declared), tuple(kind for kind, _ in words), self.place)
        return self.emit("call_kernel", result, [self.widened(value) for _, value in words], detail)

    def _flattened(self, value: Value) -> list[tuple[str, Value]]:
        """Each word, with its type in LLVM."""
        atom = value.type.atoms[0]
        if is_fixed(atom):
            return [word for part in self.parts(value) for word in self._flattened(part)]
        if is_number(atom):
            return [
                (
                    "i8" if atom.cls.__name__ == "bool" else "double" if issubclass(atom.cls, float) else "i64",
                    self.plain(value),
                )
            ]
        if atom.kind[2]:
            self.call_method(value, "$will_change")
        extents, strides = self.parts(self.get(value, "$shape")), [self.constant(atom.kind[0]().itemsize)]
        for extent in reversed(extents[1:]):
            strides.insert(0, self.primitive("mul", INT.alone, strides[0], extent))
        unowned, sizes = ("ptr", self.constant(0)), (self.attribute(value, "size"), strides[-1])
        return [
            unowned,
            unowned,
            *(("i64", size) for size in sizes),
            ("ptr", self.call_method(value, "$address")),
            *(("i64", word) for word in extents + strides),
        ]


def _described(type_: t.Type) -> Any:
    atom = type_.atoms[0]
    if is_number(atom):
        return int if issubclass(atom.cls, int) and atom.cls is not bool else atom.cls
    if is_fixed(atom) and atom.items:
        return atom.cls, *map(_described, atom.items)
    if isinstance(atom, Shape) and atom.kind and mirror_of(atom.cls).is_shared:
        return atom.kind
    raise Obstacle(
        f"a kernel can be given numbers, contiguous arrays and tuples of those, but not a {atom.cls.__name__}"
    )


def _numpy_scalars(cls: type) -> list[type]:
    numpy = sys.modules.get("numpy")
    return {int: [numpy.int64], float: [numpy.float64, numpy.int64], bool: [numpy.bool_]}[cls] if numpy else []
