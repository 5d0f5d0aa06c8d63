"""A `UUID`, as its `$digits`."""

from typing import Any

from sim.compiled.bridge.mirrors import Mirror, State


class Identifier(Mirror):
    is_open, is_value, is_shared, returned = False, True, True, ("$digits",)

    def read(self, thing: Any) -> Any:
        return {"$digits": thing.hex}

    def build(self, cls: Any, kind: Any, state: State) -> Any:
        return cls(state["$digits"])

    def write(self, thing: Any, state: State) -> None:
        """It is whole once it is built."""


MIRRORS = {"uuid.UUID": Identifier()}
