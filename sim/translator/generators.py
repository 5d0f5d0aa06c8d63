"""Generators as state machines, and the interrupts that unwind their `with` and `try` blocks.

A generator's code is a function of its frame and of the interrupt to throw into it, if any. It returns the signal
that it now waits for; or nothing, having set the frame's `returned` or `raised`.
"""

from __future__ import annotations

import ast
import types
from collections.abc import Callable
from dataclasses import dataclass

import simpy

from sim.translator import calls, expressions, intrinsics, objects, statements, variables
from sim.translator.kinds import INT, NONE, Const, Ref
from sim.translator.runtime.events import Interrupt
from sim.translator.translator import NOTHING, Label, Translator, Unreachable, Value, unwrapped

_FINISHED = -1


@dataclass
class Cleanup:
    """A `with` or a `finally`. It is translated afresh at each way out, and is told of any interrupt."""

    run: Callable[[Value], object]


@dataclass
class Handler:
    label: Label
    variable: str


@dataclass
class Handling:
    """The body of an `except`, in which a bare `raise` throws `variable` again."""

    variable: str


def _frame(t: Translator) -> Value:
    assert t.specialization.frame is not None
    return Value(Ref((t.specialization.frame,)), [t.frame])


def _set_state(t: Translator, state: int) -> None:
    objects.write_field(t, _frame(t), "state", t.literal(state))


def begin(t: Translator) -> None:
    if t.final:
        t.frame, t.thrown = t.e.arguments
    frame = t.specialization.frame
    assert frame is not None
    frame.slot("state").widen(INT)
    frame.slot("raised").widen(NONE)
    start, spent = Label(), Label()
    t.resumptions = t.e.switch(objects.read_field(t, _frame(t), "state").word, t.reach(spent))
    t.e.add_case(t.resumptions, 0, t.reach(start))
    t.attempt(spent, lambda: t.fail(RuntimeError, "this generator has already finished; call its function again"))
    t.enter(start)


def finish(t: Translator, value: Value) -> None:
    objects.write_field(t, _frame(t), "returned", value)
    leave_blocks(t, 0)
    _stop(t)


def _stop(t: Translator) -> None:
    _set_state(t, _FINISHED)
    t.e.give([t.e.constant("r")])
    t.live = False


def _suspend(t: Translator, signal: Value) -> Value:
    """Give `signal` to the scheduler. Go on when resumed, with the interrupt that was thrown, or None."""
    t.yields += 1
    _set_state(t, t.yields)
    t.e.give(signal.words)
    resumed = Label()
    t.e.add_case(t.resumptions, t.yields, t.reach(resumed))
    t.enter(resumed)
    kind = t.kind_in(t.specialization.thrown) or NONE
    return Value(kind, [t.thrown] * len(kind.words))


def wait(t: Translator, node: ast.Yield | ast.YieldFrom, *, wanted: bool) -> Value:
    if node.value is None:
        t.refuse("a process must yield an event; try env.timeout(0)")
    awaited, held = expressions.evaluate(t, node.value), variables.hidden(node, "awaited")
    if isinstance(node, ast.YieldFrom):
        return _delegate(t, node, awaited, held, wanted)
    signal = intrinsics.as_signal(t, awaited)
    if wanted:
        variables.write_local(t, held, awaited)
    _throw_if_any(t, _suspend(t, signal))
    return objects.read_field(t, t.present(variables.read_local(t, held)), "_value") if wanted else NOTHING


def _delegate(t: Translator, node: ast.expr, inner: Value, held: str, wanted: bool) -> Value:
    if not isinstance(inner.kind, Ref) or any(shape.cls is not types.GeneratorType for shape in inner.kind.shapes):
        t.refuse(f"yield from needs a generator, not {inner.kind}; use a plain yield for an event")
    passed_on = variables.hidden(node, "thrown", across_yields=False)
    variables.write_local(t, held, t.present(inner))
    variables.write_local(t, passed_on, NOTHING)
    head, waiting, done = Label(), Label(), Label()
    t.jump(head)
    t.enter(head)
    signal = intrinsics.resume(t, variables.read_local(t, held), variables.read_local(t, passed_on))
    t.fork(t.is_there(signal).word, waiting, done)
    t.attempt(waiting, lambda: variables.write_local(t, passed_on, _suspend(t, signal)))
    t.jump(head)
    t.enter(done)
    _throw_if_any(t, objects.read_field(t, variables.read_local(t, held), "raised"))
    return objects.read_field(t, variables.read_local(t, held), "returned") if wanted else NOTHING


def _throw_if_any(t: Translator, interrupt: Value) -> None:
    t.either(t.is_there(interrupt), lambda: _throw(t, unwrapped(interrupt)), lambda: NOTHING)


def _throw(t: Translator, interrupt: Value) -> Value:
    """Go to the nearest `except`, or else out of the generator."""
    depth = max((index for index, block in enumerate(t.blocks) if isinstance(block, Handler)), default=-1)
    held = t.blocks[depth].variable if depth >= 0 else "interrupt@"
    variables.write_local(t, held, interrupt)
    leave_blocks(t, depth + 1, held)
    if depth >= 0:
        t.jump(t.blocks[depth].label)
    else:
        objects.write_field(t, _frame(t), "raised", variables.read_local(t, held))
        _stop(t)
    raise Unreachable


def leave_blocks(t: Translator, depth: int, interrupt: str = "") -> None:
    """Run the cleanups of the blocks from the innermost out to `depth`."""
    blocks = t.blocks
    for index in reversed(range(depth, len(blocks))):
        if isinstance(blocks[index], Cleanup):
            t.blocks = blocks[:index]
            blocks[index].run(variables.read_local(t, interrupt) if interrupt else NOTHING)
            t.stop_if_dead()
    t.blocks = blocks


def _guarded(t: Translator, cleanup: Callable[[Value], object], body: Callable[[], object]) -> None:
    t.blocks.append(Cleanup(cleanup))
    t.attempt(None, body)
    if t.live:
        leave_blocks(t, len(t.blocks) - 1)
    t.blocks.pop()


def with_block(t: Translator, node: ast.With, index: int) -> None:
    if index == len(node.items):
        statements.block(t, node.body)
        return
    item = node.items[index]
    manager, held = expressions.evaluate(t, item.context_expr), variables.hidden(item.context_expr, "with")
    variables.write_local(t, held, manager)
    entered = objects.call_method(t, manager, "__enter__")

    def leave(interrupt: Value) -> None:
        kind = NOTHING if interrupt.kind == NONE else Value(Const(simpy.Interrupt))
        result = objects.call_method(t, variables.read_local(t, held), "__exit__", kind, interrupt, NOTHING)
        if interrupt.kind != NONE and result.kind != NONE:
            t.refuse("a compiled __exit__ cannot swallow an interrupt; have it return nothing")

    def body() -> None:
        if item.optional_vars:
            statements.assign(t, item.optional_vars, entered)
        with_block(t, node, index + 1)

    _guarded(t, leave, body)


def try_block(t: Translator, node: ast.Try) -> None:
    def without_finally() -> None:
        if node.handlers:
            _try_except(t, node)
        else:
            statements.block(t, node.body)

    if node.finalbody:
        _guarded(t, lambda interrupt: statements.block(t, node.finalbody), without_finally)
    else:
        without_finally()


def _try_except(t: Translator, node: ast.Try) -> None:
    for clause in node.handlers:
        t.node = clause
        if clause.type is None or expressions.evaluate(t, clause.type).kind != Const(simpy.Interrupt):
            t.refuse("compiled code can catch only simpy.Interrupt; test for other errors before they happen")
    clause, after = node.handlers[0], Label()
    handler = Handler(Label(), variables.hidden(node, "interrupt"))
    t.blocks.append(handler)
    statements.block(t, node.body)
    t.blocks.pop()
    statements.block(t, node.orelse)
    t.jump(after)

    def handle() -> None:
        if clause.name:
            variables.write(t, clause.name, variables.read_local(t, handler.variable))
        t.blocks.append(Handling(handler.variable))
        statements.block(t, clause.body)

    t.attempt(handler.label, handle)
    t.jump(after)
    t.enter(after)


def raise_interrupt(t: Translator, node: ast.Raise) -> bool:
    """Translate a `raise` if it may throw an interrupt, which a process could catch."""
    error = node.exc
    if error is None:
        handling = [block for block in t.blocks if isinstance(block, Handling)]
        if not handling:
            t.refuse("a bare raise must be inside an except")
        interrupt = variables.read_local(t, handling[-1].variable)
    elif isinstance(error, ast.Name) and variables.is_variable(t, error.id):
        interrupt = t.present(variables.read(t, error.id))
        if not isinstance(interrupt.kind, Ref) or any(Interrupt not in shape.mro for shape in interrupt.kind.shapes):
            return False
    elif isinstance(error, ast.Call) and not t.source.trusted:
        cls = expressions.evaluate(t, error.func).kind
        if not (isinstance(cls, Const) and isinstance(cls.value, type) and issubclass(cls.value, simpy.Interrupt)):
            return False
        interrupt = calls.construct(t, Interrupt, [expressions.evaluate(t, part) for part in error.args], {})
    else:
        return False
    if t.specialization.frame is None:
        t.refuse("a compiled interrupt can be raised only in a generator; call process.interrupt() instead")
    _throw(t, interrupt)
    return True
