"""Follow the references in a plan to the classes, functions and other constants of this process."""

import importlib
import sys
from typing import Any

from sim.compiled.bridge.mirrors import Code, Misfit
from sim.compiled.bridge.origins import native, original
from sim.support.code.dependencies import codes_in
from sim.support.imports import own_packages


def followed(reference: Any, things: list[Any]) -> Any:
    """`things` are those of the observation's summary."""
    way, first, *rest = reference
    if way == "value":
        return first
    if way == "thing":
        return things[first]
    if way == "tuple":
        return tuple(followed(item, things) for item in first)
    if way in ("module", "globals"):
        with own_packages():
            module = sys.modules.get(first) or importlib.import_module(first)
        return module if way == "module" else vars(module)
    if way == "missing":
        raise Misfit(f"{first} cannot be copied")
    owner = followed(first, things)
    key: Any = rest[0] if rest else None
    steps = {
        "code": lambda: Code(owner, followed(key, things)),
        "attribute": lambda: getattr(owner, key),
        "item": lambda: owner[key],
        "member": lambda: vars(owner)[key],
        "default": lambda: (
            importlib.import_module("inspect").signature(owner, follow_wrapped=False).parameters[key].default
        ),
        "inner": lambda: list(codes_in(owner))[key],
        "native": lambda: native(owner),
        "original": lambda: original(owner),
    }
    return steps[way]()
