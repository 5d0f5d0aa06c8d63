"""Iteration, for `for` statements and comprehensions."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass

from sim.translator import calls, expressions, operators, sequences, statements, variables
from sim.translator.kinds import INT
from sim.translator.runtime import iteration
from sim.translator.source import names_read
from sim.translator.translator import Label, Translator, Value


@dataclass
class Loop:
    again: Label  # where `continue` goes
    after: Label  # where `break` goes


def iterate(
    t: Translator, target: ast.expr, source: Value, body: Callable[[Label], object], *, across_yields: bool
) -> None:
    """Run `body` with each item in `target`, and go on where the items run out. `body` gets the loop's head."""
    held, counter = (
        variables.hidden(target, purpose, across_yields=across_yields) for purpose in ("<items>", "<index>")
    )
    variables.write_local(t, held, calls.call_runtime(t, iteration.iterable, source))
    variables.write_local(t, counter, t.literal(0))
    head, step, exhausted = Label(), Label(), Label()

    def look() -> None:
        size = sequences.length(t, variables.read_local(t, held))
        t.fork(operators.apply(t, operator.lt, variables.read_local(t, counter), size).word, step, exhausted)

    def take() -> None:
        index = variables.read_local(t, counter)
        variables.write_local(t, counter, Value(INT, [t.e.op("add", index.word, t.e.constant("i", 1))]))
        statements.assign(t, target, sequences.item_at(t, variables.read_local(t, held), index))
        body(head)
        t.jump(head)

    t.jump(head)
    t.attempt(head, look)
    t.attempt(step, take)
    t.enter(exhausted)


def comprehension(t: Translator, clauses: list[ast.comprehension], element: Callable[[], object]) -> None:
    clause, outer = clauses[0], t.renamed
    source = expressions.evaluate(t, clause.iter)

    def body(head: Label) -> None:
        for condition in clause.ifs:
            passed = Label()
            expressions.test(t, condition, passed, head)
            t.enter(passed)
            t.stop_if_dead()
        if clauses[1:]:
            comprehension(t, clauses[1:], element)
        else:
            element()

    own = {name: variables.hidden(clause.target, name, across_yields=False) for name in names_read(clause.target)}
    t.renamed = outer | own
    iterate(t, clause.target, source, body, across_yields=False)
    t.renamed = outer
    t.stop_if_dead()
