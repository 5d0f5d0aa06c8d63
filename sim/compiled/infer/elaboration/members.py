"""Attributes: of objects, classes and modules, found as Python finds them."""

from __future__ import annotations

import builtins
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

import simpy.core
from simpy.events import PENDING

from sim.compiled.bridge.event_mirrors import Signal
from sim.compiled.bridge.mirrors import mirror_of
from sim.compiled.bridge.origins import Author, author_in, author_of, is_event, original
from sim.compiled.infer import standins
from sim.compiled.infer.elaboration.builder import Builder, Obstacle, literal_in
from sim.compiled.infer.generated import readable
from sim.compiled.infer.program import SHARED
from sim.compiled.infer.standins import ABSENT, order_of
from sim.compiled.ir import steps
from sim.compiled.ir import types as t
from sim.compiled.ir.typed import Value
from sim.compiled.ir.types import Constant, Shape, Slot, Tuple
from sim.compiled.runtime.primitives import functions_for

_METHODS = types.FunctionType | types.MethodDescriptorType | types.WrapperDescriptorType
_DESCRIPTORS = _METHODS | property | staticmethod | classmethod | simpy.core.BoundClass | functools.cached_property
_NAMES = "__name__", "__qualname__", "__module__"
_PARTS = dict.fromkeys((range, slice), ("start", "stop", "step"))
# How the events work is not theirs to change, since their stand-ins would not notice.
_KERNEL = {"_resume", "_interrupt", "_check", "_build_value", "_populate_value", "_remove_check_callbacks", "callbacks"}
_KERNEL |= {"_ok", "_value", "_defused", "_target", "_generator", "_events", "_count", "_evaluate", "_delay", "env"}
_PLAIN_ERRORS = "__init__", "__new__"


class Members(Builder):
    def member(self, cls: type, name: str, after: Any = None) -> Value | None:
        """What the class or a base holds under `name`, unbound. With `after`, as `super` finds it."""
        if (found := self.program.lookups.get(key := (cls, name, after), ABSENT)) is ABSENT:
            found = self._look_up(cls, name, after)
            if name[0] == "$" or all(author_of(base) < Author.LIBRARY for base in cls.__mro__):
                self.program.lookups[key] = found
        return found

    def _look_up(self, cls: type, name: str, after: Any) -> Value | None:
        order = order_of(cls)
        if after:
            start = next(place for place, pair in enumerate(order) if original(after) in pair)
            order = order[start + 1 :]
        for base, stand_in in order:
            author = author_of(base) if not base.__module__.startswith("sim.compiled") else Author.RUNTIME
            held = self._held_member(cls, base, name, author) if author >= Author.LIBRARY and name[0] != "$" else None
            if held and not (stand_in and (_is_librarys(literal_in(held)) or vars(base).get(name) is PENDING)):
                return held
            for own in (stand_in, base if author == Author.RUNTIME and not issubclass(base, tuple) else None):
                if own and (found := standins.own_member(own, name)) is not ABSENT:
                    return self.constant(found)
            if held:
                return held
            if author == Author.CLOSED and name in vars(base) and not _is_inherited_anyway(base, name):
                self.program.paths.setdefault(id(vars(base)[name]), (base, "member", name))
                return self.constant(vars(base)[name])
        return None

    def _held_member(self, cls: type, base: type, name: str, author: Author) -> Value | None:
        actual = vars(base).get(name, ABSENT)
        if actual is not ABSENT and not self.is_observed(base, name):
            is_readable = type(actual) is types.FunctionType and author_in(actual.__globals__) >= Author.SOJOURN
            if author >= Author.SOJOURN and (is_readable or name[:2] != "__") and name not in ("_fields", "_replace"):
                raise Obstacle(f"{base.__name__}.{name} is reached in a way that compiled code cannot follow")
            return self.known(actual, base, "member", name)
        field = self.held(base, name)
        if not self.read(field):
            return None
        if field.type.atom and (twin := readable(base, name, actual)) is not actual:
            return self.constant(twin)
        return self.load_or(
            None,
            field,
            lambda: self.member(cls, name, base) or self.trap(f"{base.__name__}.{name} is read before it is set"),
        )

    def own_member(self, cls: type, name: str) -> Value | None:
        """None if it has only `object`'s."""
        found = self.member(cls, name)
        return None if found is None or literal_in(found) is vars(object).get(name, ABSENT) else found

    def is_users(self, found: Value | None) -> bool:
        """Whether a member is code that is compiled from its own source."""
        if found is None:
            return False
        value = literal_in(found)
        return value is NotImplemented or (
            type(value) is types.FunctionType and author_in(value.__globals__) > Author.RUNTIME
        )

    # Reading

    def attribute(self, owner: Value, name: str, otherwise: Callable[[], Value] | None = None) -> Value:
        def bound(function: Value, receiver: Value | None) -> Value:
            if receiver is None:
                return function
            value = literal_in(function)
            if type(value) is types.FunctionType and author_in(value.__globals__) == Author.RUNTIME:
                function = self._real_method(receiver.type.atom.cls, name)
            return self.pack(
                [function, receiver], t.Method(literal_in(function) if function.type.atom.words == "" else 0)
            )

        return self.using(owner, name, bound, otherwise)

    def _real_method(self, cls: type, name: str) -> Value:
        """A bound method may be copied out, so it holds the method itself, and not its stand-in."""
        for base in cls.__mro__:
            if name in vars(base) and author_of(base) < Author.SOJOURN:
                return self.known(vars(base)[name], base, "member", name)
        raise Obstacle(f"compiled code can call {cls.__name__}.{name}, but cannot keep it")

    def using(
        self, owner: Value, name: str, use: Callable[..., Value], otherwise: Callable[[], Value] | None = None
    ) -> Value:
        """Pass the attribute to `use`; or, if it is a method, its function and its receiver."""

        def missing() -> Value:
            return otherwise() if otherwise else self.trap(f"an object has no attribute {name}")

        if owner.type.atom:
            return self._of_one(owner, name, use, missing)
        return self.each(
            owner, lambda one: self._of_one(one, name, use, missing), _as_events if name in SHARED else None
        )

    def _of_one(self, owner: Value, name: str, use: Callable[..., Value], missing: Callable[[], Value]) -> Value:
        atom = owner.type.atoms[0]
        if name in SHARED and _as_events(atom) is True:
            return use(self.load(owner, self.program.signal.fields[name]), None)
        if name == "__class__":
            return use(self.constant(atom.cls), None)
        if isinstance(atom, Constant) and (found := self._of_constant(owner, name, use, missing)):
            return found
        if isinstance(atom, Tuple) and (found := self._of_tuple(owner, name, use, missing)):
            return found
        if (
            atom.cls is types.GeneratorType
            and name == "__name__"
            and atom.kind
            and author_in(atom.kind.namespace) > Author.RUNTIME
        ):
            return use(self.constant(atom.kind.code.co_name), None)
        member = self.member(atom.cls, name)

        def of_class() -> Value:
            if member:
                return self.bind(member, owner, atom.cls, use)
            if name[0] != "$" and self.member(atom.cls, "__getattr__"):
                raise Obstacle(f"{atom.cls.__name__} has a __getattr__")
            if isinstance(atom, Shape) and atom is not t.STR and not mirror_of(atom.cls).is_open:
                raise Obstacle(_is_closed(atom.cls))
            return missing()

        is_property = member and isinstance(original(literal_in(member)), property | types.GetSetDescriptorType)
        if (
            not isinstance(atom, Shape)
            or atom.is_buffer
            or (is_property and name not in ("args", "__cause__", "cell_contents"))
        ):
            return of_class()
        if name[0] != "$":
            if not mirror_of(atom.cls).is_open or atom.cls in (types.FunctionType, types.GeneratorType):
                return of_class()
            self._check_class(atom.cls, "__getattribute__")
        elif member:
            return of_class()
        field = self.program.field(atom, name)
        if not self.read(field) or not field.may_be_unset:
            return use(self.load(owner, field), None) if field.type else of_class()
        return self.branch(
            self.emit("is_set", t.BOOL, [owner], field), lambda: use(self.load(owner, field), None), of_class
        )

    def _check_class(self, cls: type, hook: str) -> None:
        for base, _ in order_of(cls):
            if author_of(base) >= Author.SOJOURN:
                if hook in vars(base):
                    raise Obstacle(f"{base.__name__} has a {hook}")
                if is_event(cls) and (changed := _KERNEL & vars(base).keys()):
                    raise Obstacle(f"{base.__name__} replaces {min(changed)}, which is part of how SimPy's events work")

    def bind(self, member: Value, owner: Value | None, cls: type, use: Callable[..., Value]) -> Value:
        """`owner` is None if the attribute is taken from the class."""

        def bind_one(one: Value) -> Value:
            atom = one.type.atoms[0]
            if not _is_descriptor(atom):
                return use(one, None)
            if atom.cls is types.FunctionType and not isinstance(atom, Constant):
                return use(one, owner)
            value = original(literal_in(one))
            if (
                isinstance(value, _METHODS)
                or hasattr(value, "cache_info")
                or type(value).__name__ == "cython_function_or_method"
            ):
                return use(one, owner)
            if isinstance(value, staticmethod | classmethod):
                function = self.known(value.__func__, value, "attribute", "__func__")
                return use(function, self.constant(cls) if isinstance(value, classmethod) else None)
            if isinstance(value, simpy.core.BoundClass):
                return use(self.constant(value.cls), owner)
            if isinstance(value, property) and owner and value.fget:
                return use(self.call(self.constant(value.fget), [owner]), None)
            if isinstance(value, functools.cached_property) and owner:
                self.put(owner, str(value.attrname), result := self.call(self.constant(value.func), [owner]))
                return use(result, None)
            if isinstance(value, types.MemberDescriptorType) and (
                author_of(value.__objclass__) or value.__name__ in ("default_factory", "func", "args")
            ):
                self.trap(f"{value.__name__} is read before it is set")
            if (
                isinstance(value, types.ClassMethodDescriptorType)
                and cls is value.__objclass__
                and functions_for(value)
            ):
                return use(self.constant(functions_for(value)), None)
            raise Obstacle(f"compiled code has no {cls.__name__}.{getattr(value, '__name__', atom.cls.__name__)}")

        return self.each(member, bind_one, lambda atom: _is_descriptor(atom) and atom)

    def _of_constant(
        self, owner: Value, name: str, use: Callable[..., Value], missing: Callable[[], Value]
    ) -> Value | None:
        value = owner.type.atom.value
        if value is sys and name == "stdout":
            return use(self.pack([], steps.Output), None)
        if value is sys and name == "stderr":  # most runs never come to this
            self.trap("sys.stderr is used")
        if type(value) is types.ModuleType:
            return use(self.in_module(vars(value), name, lambda: self._of_closed_module(value, name, missing)), None)
        if name in _NAMES and isinstance(value, type | types.FunctionType):
            return use(self.constant(getattr(value, name)), None)
        if isinstance(value, type):
            if issubclass(value, enum.Enum) and name in value.__members__:
                return use(self.known(value[name], value, "attribute", name), None)
            if author_of(value) == Author.RUNTIME and not issubclass(value, tuple):
                found = standins.own_member(value, name)
                return use(self.constant(found), None) if found is not ABSENT else missing()
            member = self.member(value, name)
            if member is None and hasattr(type(value), name):
                raise Obstacle(f"compiled code has no {value.__name__}.{name}")
            return self.bind(member, None, value, use) if member else missing()
        if isinstance(value, enum.Enum):
            own = {"name": "_name_", "value": "_value_"}.get(name, name)
            if own in vars(value) and not (own != name and self.is_users(self.member(type(value), name))):
                return use(self.known(vars(value)[own], value, "attribute", own), None)
            if name in type(value).__members__:
                return use(self.known(type(value)[name], type(value), "attribute", name), None)
        elif self.source.author == Author.RUNTIME and not hasattr(value, name) and name[0] != "$":
            return missing()
        elif type(value) is types.FunctionType:
            raise Obstacle(f"compiled code cannot read a function's attribute, {name}; keep it in a class or a global")
        elif value is not None and type(value) not in (int, float, str, bool):
            raise Obstacle(f"compiled code has no {getattr(value, '__name__', type(value).__name__)}.{name}")
        return None

    def _of_closed_module(self, module: Any, name: str, missing: Callable[[], Value]) -> Value:
        if "__getattr__" not in vars(module) or not hasattr(module, name):
            return missing()
        return self.known(getattr(module, name), module, "attribute", name)

    def in_module(self, namespace: dict[str, Any], name: str, otherwise: Callable[[], Value]) -> Value:
        is_ours, author = self.source.author < Author.SOJOURN, author_in(namespace)
        is_observed = self.is_observed(namespace, name)
        if (
            is_ours
            and (author < Author.SOJOURN or self.source.author == Author.RUNTIME)
            and not (is_observed and name == "root")
        ):
            return self.known(namespace[name], namespace, "item", name) if name in namespace else otherwise()
        if is_observed or (author >= Author.SOJOURN and name not in namespace):
            return self.load_or(None, self.held(namespace, name), otherwise)
        if author >= Author.SOJOURN:
            raise Obstacle(f"{name} is reached in a way that compiled code cannot follow")
        if name not in namespace:
            return otherwise()
        value = namespace[name]
        if type(value).__name__ == "Quitter":  # most runs never come to this
            self.trap(f"{name} is called")
        if type(value) is types.FunctionType and author_in(value.__globals__) == Author.USER:
            raise Obstacle(f"{namespace['__name__']}.{name} has been replaced")
        try:
            found = self.known(value, namespace, "item", name)
        except Obstacle:
            module = namespace["__name__"]
            raise Obstacle(f"compiled code cannot use {module}.{name}{_advice(module)}") from None
        self.program.guards[id(namespace), name] = namespace, name
        return found

    def global_named(self, name: str) -> Value:
        def built_in() -> Value:
            return self.in_module(vars(builtins), name, lambda: self.trap(f"the name {name} is not defined"))

        namespace = self.source.code.namespace
        if name == "__name__" and name in namespace:
            return self.constant(namespace[name])
        if self.source.author != Author.RUNTIME:
            return self.in_module(namespace, name, built_in)
        if (found := self.program.lookups.get(key := (id(namespace), name))) is None:
            found = self.in_module(namespace, name, built_in)
            self.program.lookups[key] = found if found.name == "constant" else None
        return found

    def _of_tuple(
        self, owner: Value, name: str, use: Callable[..., Value], missing: Callable[[], Value]
    ) -> Value | None:
        def of_base(receiver: Value) -> Value:
            is_class = isinstance(literal_in(receiver), type)
            cls = literal_in(receiver) if is_class else receiver.type.atom.cls
            start = literal_in(self.parts(owner)[0])
            if not any(original(start) in pair for pair in order_of(cls)):
                self.trap("`super` is given an object of another class")
            member = self.member(cls, name, after=start)
            return self.bind(member, None if is_class else receiver, cls, use) if member else missing()

        kind = owner.type.atom.kind
        if kind is super:
            return self.each(self.parts(owner)[1], of_base)
        if isinstance(kind, t.Keywords):
            return self._of_keywords(owner, name, use)
        if not isinstance(kind, type) and self.source.author != Author.RUNTIME:
            raise Obstacle(f"compiled code cannot read a function's attribute, {name}")
        names: Any = _PARTS.get(kind) or getattr(kind, "_fields", ())
        if name in names and type(inspect.getattr_static(kind, name)).__name__ in ("_tuplegetter", "member_descriptor"):
            return use(self.parts(owner)[names.index(name)], None)
        return None

    def _of_keywords(self, owner: Value, name: str, use: Callable[..., Value]) -> Value:
        if name == "$pairs":
            pairs = zip(owner.type.atom.kind.names, self.parts(owner), strict=True)
            return use(self.pack([self.pack([self.constant(key), value]) for key, value in pairs]), None)
        if name == "items" and self.source.author == Author.SOJOURN:
            return use(self.constant(standins.runtime("dicts").pairs_in), owner)
        if name not in ("get", "items", "keys", "values", "copy"):
            raise Obstacle("compiled code cannot change ** arguments; copy them first, with dict(**...)")
        return self.using(self.as_dict(owner), name, use)

    def as_dict(self, value: Value) -> Value:
        """A `**` parameter cannot be changed, so a copy will do for reading it."""
        kind = getattr(value.type.atom, "kind", None)
        if not isinstance(kind, t.Keywords):
            return value
        return self.call(self.constant(dict), [], dict(zip(kind.names, self.parts(value), strict=True)))

    # Writing

    def set_attribute(self, owner: Value, name: str, value: Value, *, is_direct: bool = False) -> Value:
        if self.source.author == Author.USER:
            self.program.widen(self.program.assigned.setdefault(name, Slot()), t.TRUE.alone)
        group = _as_events if name in SHARED else None
        return self.each(owner, lambda one: self._set_in_one(one, name, value, is_direct), group)

    def _set_in_one(self, owner: Value, name: str, value: Value, is_direct: bool) -> Value:
        atom, holder = owner.type.atoms[0], literal_in(owner)
        if name in SHARED and _as_events(atom) is True:
            return self.store(owner, self.program.signal.fields[name], value)
        if type(holder) is types.ModuleType and author_in(vars(holder)) >= Author.SOJOURN:
            return self.store(None, self.held(vars(holder), name), value)
        is_class = (
            isinstance(holder, type)
            and author_of(holder) >= Author.SOJOURN
            and type(holder).__module__ in ("builtins", "abc")
        )
        if is_class and name[:2] != "__" and not any(map(_is_descriptor, value.type.atoms)):
            return self.store(None, self.held(holder, name), value)
        if not isinstance(atom, Shape) and (not isinstance(atom, Constant) or holder is None or atom.wide is not atom):
            self.trap(f"{name} is set on a value that has no attributes")
        if not isinstance(atom, Shape) or (name[0] != "$" and not self._takes_attributes(owner, name, is_direct)):
            raise Obstacle(f"compiled code cannot set {name} on this {atom.cls.__name__}")
        member = self.member(atom.cls, name) if name[0] != "$" else None
        descriptor = original(literal_in(member)) if member else None
        if isinstance(descriptor, property):
            if descriptor.fset is None and not is_event(atom.cls) and not hasattr(atom.cls, "_due"):
                self.trap(f"{name} cannot be set")
            if descriptor.fset is None:
                raise Obstacle(f"compiled code cannot set {name}")
            self.call(self.constant(descriptor.fset), [owner, value])
        elif member and any(hasattr(held.cls, "__set__") and author_of(held.cls) for held in member.type.atoms):
            raise Obstacle(f"{atom.cls.__name__}.{name} is a descriptor of your own; use a property")
        elif (
            member is None and name[0] != "$" and not atom.cls.__dictoffset__ and author_of(atom.cls) >= Author.SOJOURN
        ):
            self.trap(f"{name} is not one of the slots")
        else:
            self.put(owner, name, value)
        return self.constant(None)

    def _takes_attributes(self, owner: Value, name: str, is_direct: bool) -> bool:
        cls = owner.type.atom.cls
        if not is_direct:
            if getattr(getattr(cls, "__dataclass_params__", None), "frozen", False):
                self.trap("a frozen dataclass is changed")
            self._check_class(cls, "__setattr__")
        if self.source.author < Author.SOJOURN:
            return mirror_of(cls).is_open
        if (is_event(cls) or hasattr(cls, "_due")) and name in (
            _KERNEL | {"_now", "step", "schedule", "_queue", "_eid"}
        ) - {"env", "_defused"}:
            return False
        has_room = cls.__dictoffset__ or author_of(cls) or issubclass(cls, BaseException)
        return bool(
            mirror_of(cls).is_open
            and has_room
            and cls is not types.FunctionType
            and (name[:2] != "__" or name == "__cause__")
        )


def _as_events(atom: Any) -> Any:
    return True if isinstance(atom, Shape) and (atom.cls is Signal or atom.fields.get("$hook")) else atom


def _is_descriptor(atom: Any) -> bool:
    return hasattr(atom.cls, "__get__") and atom.cls is not types.MethodType


def _is_librarys(member: Any) -> bool:
    """Whether it is what SimPy or Python put there, and has not been patched."""
    member = original(member)
    code = getattr(member, "fget", None) or getattr(member, "__func__", member)
    if isinstance(member, simpy.core.BoundClass):
        return author_of(original(member.cls)) == Author.LIBRARY
    return (
        member is not NotImplemented
        and author_in(getattr(code, "__globals__", {"__name__": "simpy"})) == Author.LIBRARY
    )


def _is_inherited_anyway(base: type, name: str) -> bool:
    """Most of Python's exceptions have a constructor of their own that does what `BaseException`'s does."""
    if not issubclass(base, BaseException) or name not in _PLAIN_ERRORS:
        return False
    if issubclass(base, OSError):
        return name == "__init__"  # OSError has a stand-in
    return not issubclass(base, UnicodeError | SyntaxError | BaseExceptionGroup | ImportError | SystemExit)


def _is_closed(cls: type) -> str:
    home = cls.__module__.partition(".")[0]
    advice = _advice(cls.__module__)
    if cls is types.GeneratorType:
        return "a generator has already begun to run in Python"
    return (
        f"compiled code cannot use a {cls.__name__}" + f" of {home}" * (home not in ("builtins", "__main__")) + advice
    )


def _advice(module: str) -> str:
    if module.startswith("scipy.stats"):
        return "; to draw a number, use np.random or a NumPy Generator, which have most distributions"
    if module.partition(".")[0] in ("pandas", "polars"):
        return "; collect rows in a list, and make the frame after the run"
    return ""
