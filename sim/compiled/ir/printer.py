"""Both forms of a function as text, for reading."""

from collections.abc import Iterable
from typing import Any

from sim.compiled.ir import forms
from sim.compiled.ir.typed import Site, Specialization, Trap
from sim.compiled.ir.types import Field


def untyped_text(function: forms.Function) -> str:
    lines = [f"def {function.code.co_qualname}({', '.join(function.captured + function.parameters)}):"]
    for block in function.blocks:
        lines.append(f"b{block.number}:" + (f"  (errors to b{block.handler.number})" if block.handler else ""))
        for step in block.operations:
            lines.append(_line(step.target, step, step.arguments, [f"b{after.number}" for after in step.successors]))
    return "\n".join(lines)


def typed_text(specialization: Specialization) -> str:
    names: dict[Any, str] = {block: f"b{number}" for number, block in enumerate(specialization.blocks)}

    def name(value: Any) -> str:
        return names.setdefault(value, f"v{len(names)}")

    def declared(values: Iterable[Any]) -> str:
        return ", ".join(f"{name(value)}: {value.type}" for value in values)

    lines = [f"def {specialization.name}({declared(specialization.parameters)}) -> {specialization.result.type}:"]
    for block in specialization.blocks:
        lines.append(f"{names[block]}({declared(block.parameters)}):")
        for step in block.instructions:
            target = declared([step]) if step.type else None
            lines.append(_line(target, step, map(name, step.arguments), [names.get(b, "-") for b in step.successors]))
    return "\n".join(lines)


def _line(target: str | None, step: Any, arguments: Iterable[str], successors: list[str]) -> str:
    words = [f"{target} =" * bool(target), step.name, _detail(step.detail), ", ".join(arguments)]
    return "    " + " ".join(filter(None, words)) + f" -> {', '.join(successors)}" * bool(successors)


def _detail(detail: Any) -> str:
    if isinstance(detail, Field | Specialization):
        return detail.name
    if isinstance(detail, Site | Trap):
        return repr(getattr(detail[0], "__qualname__", detail[0]))
    if isinstance(detail, list):
        return "[" + "; ".join(" | ".join(map(str, atoms)) for atoms in detail) + "]"
    return "" if detail is None else repr(detail)
