"""The `match` statement."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable
from typing import Any

from sim.translator import calls, expressions, objects, operators, statements, variables
from sim.translator.kinds import Scalar, Tuple
from sim.translator.translator import VARIES, Label, Translator, Value, unwrapped


def match(t: Translator, node: ast.Match) -> None:
    held, after = variables.hidden(node, "subject"), Label()
    variables.write_local(t, held, expressions.evaluate(t, node.subject))

    def try_case(case: ast.match_case, following: Label) -> None:
        t.node = case.pattern
        # Names are bound only once the whole pattern has matched.
        for name, value in _match(t, case.pattern, variables.read_local(t, held), following).items():
            variables.write(t, name, value)
        if case.guard:
            passed = Label()
            expressions.test(t, case.guard, passed, following)
            t.enter(passed)
        statements.block(t, case.body)

    _in_turn(t, node.cases, try_case, after)
    t.jump(after)
    t.enter(after)


def _in_turn(t: Translator, options: list[Any], action: Callable[[Any, Label], None], done: Label) -> None:
    """Go to `done` after the first option that does not leave by its label. Go on here if they all do."""
    for option in options:
        following = Label()
        t.attempt(None, functools.partial(action, option, following))
        t.jump(done)
        t.enter(following)


def _only_if(t: Translator, condition: Value, otherwise: Label) -> None:
    if condition.const is VARIES:
        holds = Label()
        t.fork(condition.word, holds, otherwise)
        t.enter(holds)
    elif not condition.const:
        t.jump(otherwise)
    t.stop_if_dead()


def _match(t: Translator, pattern: ast.pattern, subject: Value, otherwise: Label) -> dict[str, Value]:
    """Go on if it matches, and return the captures."""
    parts: list[tuple[ast.pattern, Value]] = []
    if isinstance(pattern, ast.MatchValue):
        same = operators.apply(t, operator.eq, subject, expressions.evaluate(t, pattern.value))
        _only_if(t, operators.truth(t, same), otherwise)
    elif isinstance(pattern, ast.MatchSingleton):
        _only_if(t, operators.identical(t, subject, expressions.evaluate(t, ast.Constant(pattern.value))), otherwise)
    elif isinstance(pattern, ast.MatchAs):
        captures = _match(t, pattern.pattern, subject, otherwise) if pattern.pattern else {}
        return captures | ({pattern.name: subject} if pattern.name else {})
    elif isinstance(pattern, ast.MatchOr):
        _match_any(t, pattern.patterns, subject, otherwise)
    elif isinstance(pattern, ast.MatchClass) and not pattern.patterns:
        _only_if(t, calls.call_runtime(t, isinstance, subject, expressions.evaluate(t, pattern.cls)), otherwise)
        parts += zip(pattern.kwd_patterns, (objects.attribute(t, subject, n) for n in pattern.kwd_attrs), strict=True)
    elif isinstance(pattern, ast.MatchSequence) and not any(isinstance(p, ast.MatchStar) for p in pattern.patterns):
        parts += zip(pattern.patterns, _items(t, subject, len(pattern.patterns), otherwise), strict=True)
    else:
        t.refuse(f"compiled code cannot match `{ast.unparse(pattern)}`; use values, tuples and Class(name=...)")
    return {name: value for part in parts for name, value in _match(t, *part, otherwise).items()}


def _match_any(t: Translator, alternatives: list[ast.pattern], subject: Value, otherwise: Label) -> None:
    def try_one(alternative: ast.pattern, following: Label) -> None:
        if _match(t, alternative, subject, following):
            t.refuse("in compiled code, the sides of | cannot capture names; give each a case of its own")

    matched = Label()
    _in_turn(t, alternatives, try_one, matched)
    t.jump(otherwise)
    t.enter(matched)
    t.stop_if_dead()


def _items(t: Translator, subject: Value, count: int, otherwise: Label) -> list[Value]:
    _only_if(t, t.is_there(subject), otherwise)
    subject = unwrapped(subject)
    _only_if(t, t.literal(not isinstance(subject.kind, Scalar)), otherwise)
    if not isinstance(subject.kind, Tuple) or objects.has_method(subject, "_at"):
        t.refuse(f"a compiled sequence pattern matches only tuples, not {subject.kind}")
    _only_if(t, t.literal(len(subject.items()) == count), otherwise)
    return subject.items()
