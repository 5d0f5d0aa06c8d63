"""Choose, at each `env.run`, between the native engine and the compiled one.

A process that has begun to run in Python cannot be compiled, so the choice is made before a model's first event, when
nobody knows yet how long it will take. The first run is therefore native, and is timed. If it proves long, a copy of
the program that was forked before it began compiles the model meanwhile, and later runs find the machine code in the
cache.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import time

from sim.errors import Unsupported
from sim.running.scripts.background import MOST_IDLE_SECONDS, Background, Memo
from sim.support.imports import own_packages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WORTH_LOADING, WORTH_COMPILING, WORTH_COPYING = 0.25, 3.0, 0.0007  # native seconds: in all, in all, and for a run
MOST_LOSS, MOST_BETWEEN_TRIES, MOST_FORKS = 0.3, 0.5, 3

models: dict[object, Model] = {}  # by the code of their first process
notes: dict[str, None] = {}  # for --explain
explains: list[bool] = []


def run_compiled(env: Any, last: Any) -> Any:
    """For `engine="compiled"`."""
    has_begun = env._copied_out is not None
    try:
        rest = _take_over(env, last, may_compile=True)[1]
    except Unsupported as refusal:
        if not has_begun:
            raise Unsupported(f"this model cannot be compiled:\n{refusal}") from None
        _note("native for a later run, since", refusal)
        return env._step_to(last)
    return rest()


def run_native(env: Any, last: Any) -> Any:
    return env._step_to(last)


def run_either(env: Any, last: Any) -> Any:
    """For `engine="auto"` in a script."""
    return _run_as(Model, env, last)


def run_episode(env: Any, last: Any) -> Any:
    """For `engine="auto"` in `sim.run` and its like."""
    return _run_as(Episodes, env, last)


def _run_as(kind: type[Model], env: Any, last: Any) -> Any:
    if env._copied_out is not None:
        model = env._copied_out[0]
    elif code := _first_code(env):
        key = code.co_filename, f"{code.co_qualname} {kind.__name__} {'_drive' in vars(env)}"
        model = models.get(key) or models.setdefault(key, kind(*key))
    else:
        model = None
    return model.run(env, last) if model else env._step_to(last)


class Model:
    """What is known of how long a script's runs take."""

    is_long_after = WORTH_LOADING  # native seconds, at which the copy of the program begins to compile

    def __init__(self, file: str, name: str) -> None:
        self.memo = Memo(file, name)
        self.expected = self.first_span = -1.0  # the seconds that it would take natively in all
        self.spent = self.simulated = self.first_spent = self.gain = self.next_try = 0.0
        self.rate = self.memo.rate  # native seconds for a unit of simulated time
        self.forks = self.first = self.runs = 0
        self.native_for: set[object] = set()  # the kinds of policy with which compiling has failed
        self.background: Background | None = None

    def run(self, env: Any, last: Any) -> Any:
        start, is_fresh = env._now, env._copied_out is None
        is_native = self._policies_in(env) in self.native_for
        span = _span(env, last) if is_fresh and not is_native else 0.0
        if self.expected < 0:
            self.first, self.first_span, self.expected = id(env), span, self.memo.expected(span)
        is_long = max(self.expected, self.spent + self.rate * span) >= WORTH_LOADING
        is_long = is_long and (self.spent / self.runs if self.runs else self.memo.first) >= WORTH_COPYING
        may_go_on = is_fresh or env._copied_out[1] is not None
        if not is_native and may_go_on and (is_long or not is_fresh) and self.spent >= self.next_try:
            if rest := self._try_compiled(env, last, span):
                return rest()
        elif not is_native and is_fresh and not self.forks and not self.memo.is_refused:
            self._compile_meanwhile(env, last)
        env._copied_out = self, None
        began = time.perf_counter()
        if self.background:
            self.background.tell(self.spent, began)
        try:
            return env._step_to(last)
        finally:
            self._count(env, time.perf_counter() - began, start)

    def _try_compiled(self, env: Any, last: Any, span: float) -> Any:
        start, began = env._now, time.perf_counter()
        try:
            if self.memo.is_refused and not explains:
                return None
            self._check_alone()
            is_rate_known = self.spent >= WORTH_LOADING / 2  # that of a shorter run is mostly overhead
            ahead = max(self._seconds_ahead(), self.rate * span * is_rate_known)
            may_compile = ahead >= (WORTH_COMPILING if env._copied_out is None else 1.0)
            if may_compile or not self.forks:
                self.memo.wait_for_compiler(MOST_IDLE_SECONDS if may_compile else ahead)
            is_done, rest = _take_over(env, last, may_compile=may_compile, model=self)
        except Unsupported as refusal:
            self._stay_native(env, next_time_too=not self.gain)
            _note("native, since", refusal)
            return None
        if rest is None:
            self.next_try = self.spent + min(self.spent, MOST_BETWEEN_TRIES)
            self._compile_meanwhile(env, last)
            if self.gain:
                _note("native for a later run, since", "it differed from the earlier ones, and was not yet compiled")
        elif not is_done:
            self._stay_native(env)
        elif self.rate:
            taken = time.perf_counter() - began if self.gain else 0.0
            # One run may have waited for the compiler, so it takes several to show a loss.
            self.gain += max(self.rate * float(env._now - start) - taken, -MOST_LOSS / 5) + 1e-9
            if self.gain < -MOST_LOSS:
                self._stay_native(env)
                _note("native for the later runs, since", "each is too short to pay for copying the model in and out")
        return rest

    def _stay_native(self, env: Any, next_time_too: bool = True) -> None:
        self.native_for.add(policies := self._policies_in(env))
        if next_time_too and not policies:
            self.memo.refuse()

    def _policies_in(self, env: Any) -> tuple[object, ...]:
        return ()

    def _check_alone(self) -> None:
        if _has_other_threads():
            raise Unsupported("another thread may be watching the model")

    def _seconds_ahead(self) -> float:
        return self.expected

    def _may_fork(self) -> bool:
        if _has_other_threads():
            _note("native, since", "another thread may be watching the model")
        return not _has_other_threads()

    def _compile_meanwhile(self, env: Any, last: Any) -> None:
        if self.forks < MOST_FORKS and not (self.background and self.background.is_at_work()):
            self.forks += 1
            if self._may_fork():
                threshold = 0.0 if explains or self.expected >= self.is_long_after else self.is_long_after
                self.background = Background(self.memo, lambda: _prepare(env, last), threshold)

    def _count(self, env: Any, seconds: float, start: Any) -> None:
        self.spent, self.runs = self.spent + seconds, self.runs + 1
        self.first = self.first if id(env) == self.first else 0
        self.first_spent += seconds if self.first else 0.0
        if self.background:
            self.background.tell(self.spent, 0.0)
        with contextlib.suppress(TypeError, ArithmeticError):  # a clock may be anything
            self.simulated += float(env._now - start)
            self.rate = self.spent / self.simulated
        if self.spent >= WORTH_LOADING / 2 and not self.gain:
            self.memo.record(self.spent, self.first_spent, self.first_span, self.rate)


class Episodes(Model):
    """Nothing else watches these, and one that has gone on for long is taken to go on for as long again."""

    is_long_after = 1.0

    def _policies_in(self, env: Any) -> tuple[object, ...]:
        policies = (agent._binding.policy for agent in env.agents.values())
        return tuple(getattr(policy, "__code__", type(policy)) for policy in policies)

    def _check_alone(self) -> None:
        pass

    def _seconds_ahead(self) -> float:
        return max(self.expected, self.spent)

    def _may_fork(self) -> bool:
        """A program may try a great many small models, and each fork takes milliseconds."""
        return not _has_other_threads() and sum(model.forks for model in models.values()) <= MOST_FORKS


def _take_over(env: Any, last: Any, *, may_compile: bool, model: Model | None = None) -> tuple[bool, Any]:
    """Whether compiled code got to the end, and the function that does the rest; or None if it is not compiled yet."""
    if not _clear_leftovers(env):
        return True, lambda: env._step_to(last)
    copied = env._copied_out[1] if env._copied_out else None
    takeover = _takeover()
    if model:
        takeover.check_surroundings()
    try:
        run = takeover.opened(env, last, copied, may_compile=may_compile, may_last=not model)
        env._copied_out = model, run.play(vars(env).get("_drive"))
    except takeover.Cold:
        return False, None
    except takeover.Trapped as trap:
        env._copied_out = model, None
        _note("compiled at first, and then native from the start, since", trap)
        return False, functools.partial(takeover.replay, env, last, trap)
    notes["compiled"] = None
    return True, lambda: env._step_to(last)


def opened(env: Any, last: Any, may_compile: bool) -> Any:
    """A compiled run that is never to be copied out. Raises `Unsupported`."""
    takeover = _takeover()
    takeover.check_surroundings()
    if not _clear_leftovers(env):
        raise Unsupported("an earlier run left an event half done")
    try:
        return takeover.opened(env, last, env._copied_out[1] if env._copied_out else None, may_compile=may_compile)
    except takeover.Cold:
        raise Unsupported("it has not been compiled yet") from None


def _clear_leftovers(env: Any) -> bool:
    """Step over what an earlier run left to do first, unless someone waits for it."""
    while (due := env._due()) and min(due)[1] < 0:
        if min(due)[3].callbacks:
            return False
        env.step()
    return True


@functools.cache
def _takeover() -> Any:
    with own_packages():
        from sim.compiled import takeover

    return takeover


def _prepare(env: Any, last: Any) -> str:
    try:
        _takeover().prepare(env, last)
    except Unsupported as refusal:
        return str(refusal)
    return ""


def _note(what: str, why: object) -> None:
    lines = str(why).splitlines()
    notes[
        f"{what} {lines[0]}" if len(lines) == 1 else "\n  ".join([f"{what} the model cannot be compiled:", *lines])
    ] = None


def verdicts() -> list[str]:
    """Which engines ran, and why."""
    for model in models.values():
        if model.background and not notes:
            if refusal := model.background.result():
                _note("native, since", refusal)
            elif model.spent >= WORTH_LOADING:
                _note("native, since", "the model was still being compiled. The next run will be compiled")
            else:
                _note("native, since", "the run is too short to gain from compiling")
    return list(notes)


def _first_code(env: Any) -> Any:
    for *_, event in env._due():
        for callback in event.callbacks or () if type(event).__name__ == "Initialize" else ():
            if code := getattr(getattr(getattr(callback, "__self__", None), "_generator", None), "gi_code", None):
                return code
    return None


def _span(env: Any, last: Any) -> float:
    """How much simulated time the run is for, or 0 if that is not known."""
    end = next((entry[0] for entry in env._due() if entry[3] is last), env._now)
    return float(end - env._now) if isinstance(end, int | float) and end < float("inf") else 0.0


def _has_other_threads() -> bool:
    return "threading" in sys.modules and sys.modules["threading"].active_count() > 1
