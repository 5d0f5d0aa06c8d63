"""The methods that `dataclass` makes have no source, so source that does the same is written here."""

import functools
import linecache
import sys
import types
import zlib
from typing import Any

_RELATIONS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


def readable(cls: type, name: str, member: Any) -> Any:
    if type(member) is not types.FunctionType or "__dataclass_params__" not in vars(cls):
        return member
    is_generated = getattr(member, "__wrapped__", member).__code__.co_filename == "<string>"
    return _written_out(cls, name, member) if is_generated else member


@functools.lru_cache(256)
def _written_out(cls: Any, name: str, member: types.FunctionType) -> Any:
    fields = sys.modules["dataclasses"].fields(cls)
    namespace: dict[str, Any] = {"__name__": cls.__module__}
    compared = "(" + "".join(f"self.{field.name}, " for field in fields if field.compare) + ")"
    if name == "__init__":
        lines = _constructor(cls, member, namespace)
    elif name == "__repr__":
        shown = ", ".join(f"{field.name}={{self.{field.name}!r}}" for field in fields if field.repr)
        lines = ["def __repr__(self):", f"return f'{{type(self).__qualname__}}({shown})'"]
    elif name == "__hash__":
        hashed = [field.name for field in fields if (field.compare if field.hash is None else field.hash)]
        lines = ["def __hash__(self):", f"return hash(({''.join(f'self.{name}, ' for name in hashed)}))"]
    elif name in _RELATIONS:
        result = f"{compared} {_RELATIONS[name]} {compared.replace('self.', 'other.')}"
        lines = [f"def {name}(self, other):", "if not isinstance(other, OWN) or type(other) is not type(self):"]
        lines, namespace["OWN"] = [*lines, "    return NotImplemented", f"return {result}"], cls
    else:
        return member
    text = "\n    ".join(lines) + "\n"
    file = f"<{cls.__qualname__}.{name} {zlib.crc32(text.encode()):x}>"
    linecache.cache[file] = len(text), None, text.splitlines(True), file
    exec(compile(text, file, "exec"), namespace)
    return namespace[name]


def _constructor(cls: Any, member: types.FunctionType, namespace: dict[str, Any]) -> list[str]:
    dataclasses, code = sys.modules["dataclasses"], member.__code__
    own, *names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    parameters, body = dict(zip(names, names, strict=True)), []
    stored = dataclasses.fields(cls)
    for name, field in cls.__dataclass_fields__.items():
        value = name
        if field.default_factory is not dataclasses.MISSING:
            namespace[f"{name}_factory"], default = field.default_factory, "..."
            value = f"{name}_factory() if {name} is ... else {name}" if field.init else f"{name}_factory()"
        elif field.default is not dataclasses.MISSING:
            namespace[default := f"{name}_default"] = field.default
            value = name if field.init else default if hasattr(cls, "__slots__") else ""
        else:
            default, value = "", name * field.init
        if name in parameters and default:
            parameters[name] += f"={default}"
        if field in stored and value:
            is_frozen = cls.__dataclass_params__.frozen
            body.append(f"object.__setattr__({own}, '{name}', {value})" if is_frozen else f"{own}.{name} = {value}")
    if hasattr(cls, "__post_init__"):
        extra = [name for name, field in cls.__dataclass_fields__.items() if name in names and field not in stored]
        body.append(f"{own}.__post_init__({', '.join(extra)})")
    listed = [own, *parameters.values()]
    listed[code.co_argcount : code.co_argcount] = ["*"] * bool(code.co_kwonlyargcount)
    return [f"def __init__({', '.join(listed)}):", *body, "pass"]
