"""Refuse a policy that is left to Python but looks into the model, where it would see only the start of the episode."""

import gc
import inspect
import itertools
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from sim.agents.binding import Binding
from sim.errors import Unsupported
from sim.translator.packing import Packer
from sim.translator.unpacking import written_fields

MAX_OBJECTS, MAX_PARTS = 2000, 50  # a learner's own tables can be large, and hold nothing of the model's


def check_policies(packer: Packer) -> None:
    program = packer.program
    changed = {id(thing) for thing, shape in packer.things if written_fields(shape)}
    assigned = {(id(at.owner), at.name) for name, at in program.places.items() if program.root.slots[name].written}
    for binding, _ in packer.things:
        if isinstance(binding, Binding) and hasattr(binding.pick, "in_python"):
            pending, seen = deque([binding.policy]), set[int]()
            while pending and len(seen) < MAX_OBJECTS:
                if id(thing := pending.popleft()) not in seen:
                    seen.add(id(thing))
                    names = thing.__code__.co_names if inspect.isfunction(thing) else ()
                    if id(thing) in changed or any((id(thing.__globals__), name) in assigned for name in names):
                        raise Unsupported(
                            "a policy or learner that runs in Python looks at something that the processes change; "
                            "put that in the state, or mark the policy @sim.compilable"
                        )
                    pending += itertools.islice(_parts(thing), MAX_PARTS)


def _parts(thing: Any) -> Iterable[Any]:
    if inspect.isfunction(thing):
        named = [thing.__globals__.get(name) for name in thing.__code__.co_names]
        return [*(thing.__closure__ or ()), *(thing.__defaults__ or ()), *named]
    if inspect.ismodule(thing) or isinstance(thing, type | np.ndarray):
        return ()
    if isinstance(thing, dict):
        return thing.values()
    # What an object refers to: its attributes, the contents of a cell, or the two halves of a method.
    return thing if isinstance(thing, list | tuple | deque) else gc.get_referents(thing)
