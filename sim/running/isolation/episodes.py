"""Play episodes so that none can affect another."""

import contextlib
import inspect
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, Self

from sim.model.environment import Environment
from sim.model.futures import Futures
from sim.native.install import native_methods
from sim.running.episode import Record, environment_class, play, set_up
from sim.running.isolation import strays
from sim.running.isolation.inputs import Input, noting_inputs
from sim.running.isolation.memory import Memory
from sim.running.isolation.seeding import Seeding
from sim.running.isolation.survey import Survey
from sim.support.code.usage import write_only_names


class Isolation(contextlib.ExitStack):
    """A context for some episodes of `model`, after which the caller's generators are as they were.

    `others` are the policies. Unless `write_only` is None, all that the model and they remember is put back after each
    episode, except for the variables of those names and for the `learners`. `inputs` gathers what the episodes read.
    """

    def __init__(
        self,
        model: Any,
        others: Iterable[Any],
        write_only: Container[str] | None,
        engine: str,
        *,
        learners: Iterable[Any] = (),
        inputs: set[Input] | None = None,
        seeds_always: bool = True,
    ) -> None:
        super().__init__()
        self._model, self.inputs, self._engine = model, inputs, engine
        self.survey = Survey(model, others, write_only or (), learners)
        self.environment = environment_class(engine, self.survey.names)
        self.seeding = Seeding(self.survey, seeds_always)
        self._memory = None if write_only is None else Memory(self.survey)
        self._imported: list[tuple[Any, Any, Any]] = []
        self._cached_draws = list(filter(_holds_draws, self.survey.caches))

    def __enter__(self) -> Self:
        self.callback(self.seeding.set_states, self.seeding.states())
        if self.environment is not Environment:
            self.enter_context(native_methods())
        for patch in [strays.PATCH, *self.seeding.patches]:
            self.enter_context(patch)
        # As after `from random import seed`.
        self._imported = [
            (variable, value, patch.replacement)
            for variable in self.survey.variables.values()
            if callable(value := variable.read())
            for patch in self.seeding.patches
            if value is patch.original or (inspect.ismethod(value) and value == patch.original)
        ]
        if self._memory:
            self.callback(self._memory.release)
        return self

    def play(self, env: Environment, until: float, prepared: Callable[[], object] = object) -> Record:
        """`prepared` is called between the set-up and the first event."""
        with self.episode(env):
            prepared()
            record = play(env, until, self._engine)
            strays.check_for_strays(env)
            return record

    def attach(self, futures: Futures, env: Environment) -> None:
        """To the episode in hand."""
        self.seeding.keep_track()
        if "spawn" in self.survey.names:
            self.seeding.find_spawned(env, [variable.read() for variable in self.survey.variables.values()])
        futures.attach(env, self.seeding, self.survey.uses_global_generators or bool(self.survey.generators))

    @contextlib.contextmanager
    def episode(self, env: Environment, model: Any = None) -> Iterator[None]:
        """Set `env` up, for the body to play. `model` is a wrapper to call in the model's place."""
        with contextlib.ExitStack() as stack:
            if self._memory:
                stack.callback(self._memory.restore)
                self._memory.renew_iterators()
            for cache in self._cached_draws:
                cache.cache_clear()
            for variable, original, replacement in self._imported:
                stack.callback(variable.write, original)
                variable.write(replacement)
            if self.inputs is not None:
                stack.enter_context(noting_inputs(self.inputs))
            seeds = stack.enter_context(self.seeding.episode(env._key, as_written=env._is_first_run))
            with strays.refusing_strays(env, self.survey.environments):
                set_up(model or self._model, env)
            seeds.end_set_up()
            yield


def _holds_draws(cache: Any) -> bool:
    survey = Survey(cache.__wrapped__, (), (), ())
    return bool(survey.generators) or survey.uses_global_generators or survey.has_streams


def collectors_of(model: Any, others: Iterable[Any]) -> frozenset[str]:
    """The names of the variables that the code of all these only ever adds to."""
    return write_only_names(Survey(model, others, (), ()).functions)
