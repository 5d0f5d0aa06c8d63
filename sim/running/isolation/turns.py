"""Give each of several episodes that are under way at once its own values of the model's variables."""

import contextlib
from collections.abc import Iterator
from typing import Any, Protocol

from sim.running.isolation.memory import Memory
from sim.running.isolation.survey import Survey


class Holder(Protocol):
    _memory: Memory


class Turns:
    """`first` is what the model and its policies remembered when this was made."""

    def __init__(self, model: Any, policies: list[Any]) -> None:
        self._model, self._policies = model, policies
        self.first = Memory(Survey(model, policies, (), ()))
        self.first.release()
        self._present = self._as_at_first = self._remember() if self.first.has_iterators else self.first

    def is_as_at_first(self) -> bool:
        return self.present() is self._as_at_first

    @contextlib.contextmanager
    def turn_of(self, holder: Holder) -> Iterator[None]:
        """The variables are the holder's own meanwhile, and the caller's again afterwards."""
        outside = self.present()
        try:
            if holder._memory is not outside:
                holder._memory.restore()
                holder._memory.renew_iterators()
                self._present = holder._memory
            yield
            holder._memory = self._remember() if holder._memory.has_iterators else self.present()
        finally:
            if self._present is not outside or not outside.is_current():
                outside.restore()
            self._present = outside

    def present(self) -> Memory:
        if not self._present.is_current():
            self._present = self._remember()
        return self._present

    def _remember(self) -> Memory:
        survey = Survey(self._model, self._policies, (), ())
        survey.iterators = []  # each episode is given its own at the start
        self._present = Memory(survey)
        return self._present
