"""`sim.check` finds any way in which the engines differ. Here the models cheat, by looking at the engine."""

import itertools

import pytest

import sim


def is_simpy(env):
    return type(env) is sim.Environment


def fails(env, on_simpy, on_others):
    if error := on_simpy if is_simpy(env) else on_others:
        raise error


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            lambda env: (env.emit("same"), env.emit("other", value=is_simpy(env))),
            r"at event 1: SimPy has .*'value': 1.0.*native has .*'value': 0.0",
        ),
        (lambda env: env.cost.charge(is_simpy(env)), "at summary row 0"),
        (lambda env: print("same", 3 if is_simpy(env) else 3.0, sep="\n"), r"line 2: SimPy has '3\\n', .* '3.0\\n'"),
        (lambda env: is_simpy(env) and print("more"), "line 1: .* native has nothing"),
        (lambda env: fails(env, None, KeyError(1)), "error .* SimPy has none, and native has KeyError: 1"),
        (lambda env: fails(env, KeyError(1), None), "error .* SimPy has KeyError: 1, and native has none"),
        (lambda env: fails(env, KeyError(1), IndexError(1)), "native has IndexError: 1"),
        (lambda env: fails(env, KeyError(1), KeyError(2)), "native has KeyError: 2"),
        (lambda env: (print(is_simpy(env)), fails(env, KeyError(1), KeyError(1))), "printed line 1"),
    ],
)
def test_the_first_difference_is_reported(model, message):
    with pytest.raises(sim.CheckFailed, match=message):
        sim.check(model, until=2)


def test_output_is_shown_once_and_a_shared_error_is_raised(capsys):
    def process(env):
        yield env.timeout(1)
        print("at", env.now)
        yield env.timeout(1 / (env.now - 1))

    with pytest.raises(ZeroDivisionError):
        sim.check(lambda env: env.process(process(env)), until=2)
    assert capsys.readouterr().out == "at 1\n"


def test_addresses_and_what_is_printed_only_once_are_no_difference():
    kept = []

    def model(env):
        kept.append(object())
        print("loading" if len(kept) == 1 else "", kept[-1])

    assert sim.check(model, until=2).rows[0]["time"] == 2


@pytest.mark.parametrize("use", [lambda env, number: env.cost.charge(number), lambda env, number: print(number)])
def test_the_engines_are_not_blamed_for_a_model_with_a_memory(use):
    calls = itertools.count()
    with pytest.raises(sim.CheckFailed, match="two runs on SimPy differ"):
        sim.check(lambda env: use(env, next(calls)), until=2)
