"""A generator that compiled code has left waiting."""

import contextlib
import types
from typing import Any

from sim.compiled.ir.layouts import Mark
from sim.support.imports import own_packages


class Suspended:
    """Compiled code can take it up again. If Python does so first, it becomes a real generator.

    One that `cleans_up` has a `finally` or the like to run when it is closed. Its `rank` says when its process began.
    """

    gi_running, gi_yieldfrom, cleans_up, rank = False, None, False, 0

    def __init__(self, code: types.CodeType, namespace: dict[str, Any]) -> None:
        self.gi_code, self.namespace, self.__name__, self.__qualname__ = code, namespace, code.co_name, code.co_qualname
        self.state: Any = Mark.FINISHED  # or its variables, after a first key that says where it waits
        self.generator: Any = None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return types.GeneratorType

    def resumed(self) -> Any:
        if self.generator is None and self.state is Mark.FINISHED:
            self.generator = (nothing for nothing in "")
        elif self.generator is None:
            place, state, self.state = int(next(iter(self.state))[1:]), self.state, None
            variables = {name: value for name, value in state.items() if value is not Mark.UNSET}
            self.generator = self.resumption()(place, variables)
        return self.generator

    def resumption(self) -> Any:
        with own_packages():
            from sim.compiled.frontend.resuming import resumption

        return resumption(self.gi_code, self.namespace)

    @property
    def gi_frame(self) -> Any:
        return self.resumed().gi_frame

    def send(self, value: Any) -> Any:
        return self.resumed().send(value)

    def throw(self, *error: Any) -> Any:
        return self.resumed().throw(*error)

    def close(self) -> None:
        self.resumed().close()

    def __iter__(self) -> "Suspended":
        return self

    def __next__(self) -> Any:
        return next(self.resumed())

    def __repr__(self) -> str:
        return f"<generator object {self.__qualname__} at {id(self):#x}>"

    def prepare_to_clean_up(self) -> None:
        """Nothing can be imported while Python shuts down, which is when many are closed."""
        self.cleans_up = self.state is not Mark.FINISHED and next(iter(self.state))[0] == "!"
        if self.cleans_up:
            ready = self.resumption()
            vars(self)["resumption"] = lambda: ready

    def __del__(self) -> None:
        if self.cleans_up:
            with contextlib.suppress(RuntimeError):  # it yielded again
                self.close()
