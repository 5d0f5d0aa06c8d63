"""NumPy's draws, scalars, strings and arrays keep their values and their types."""
# ruff: noqa

import numpy as np

np.random.seed(1)
from numpy import random as legacy

legacy.seed(4)
rng = np.random.default_rng(3)
TABLE, COUNTS, COLOURS = np.arange(12.0).reshape(3, 4), np.zeros(5, int), ["red", "amber, and longer", "green"]
kept = []


def case_generator(env):
    for turn in range(20):
        yield env.timeout(rng.exponential(1))
        print(
            [rng.random(), rng.integers(2, 9), rng.choice(5), rng.choice([1, 2, 4]), rng.choice([1.5, 2], p=[0.3, 0.7])]
        )
        print([rng.binomial(50 + 30 * turn, 0.3), rng.poisson(30), rng.triangular(1, 2, 4), rng.pareto(2.0)])
        print(rng.normal(size=2), rng.permutation(5), np.random.default_rng(turn).random())


def case_legacy(env):
    for turn in range(40):
        yield env.timeout(legacy.rand())
        print([legacy.randint(5), legacy.randint(1, 2**40), legacy.choice(3, p=[0.2, 0.3, 0.5]), legacy.normal(1, 2)])
        print([legacy.gamma(0.4), legacy.gamma(3, 2), legacy.beta(2, 3), legacy.beta(0.5, 0.5), legacy.weibull(2)])
        print([legacy.binomial(5 + 5 * turn, 0.3), legacy.binomial(20, 0.9), legacy.lognormal(), legacy.geometric(0.2)])
        colour = legacy.choice(COLOURS)
        print(colour, [colour, str(colour), f"{colour}", f"{colour:20}", colour + "!", colour[0], colour == "red"])
        kept.append(colour)


def case_arrays(env):
    for turn in range(30):
        yield env.timeout(1)
        COUNTS[turn % 5] += 1
        TABLE[1, 2] += rng.random()
        TABLE[0] = TABLE[1] * 0.5
        drawn = rng.random(9 * turn + 1)
        print([drawn.sum(), np.mean(drawn), drawn.argmin(), COUNTS.sum(), np.sqrt(turn), np.exp(turn / 9)])
        print([round(drawn[0], 3), np.clip(turn, 3, 7.5), np.maximum(1, turn), env.now + COUNTS[0]])
        print(np.where(COUNTS > 2, COUNTS, 0.5), TABLE.max(axis=1), COUNTS[COUNTS > 2])
    kept.extend([TABLE[1], np.array([1, 2.0])])


def case_what_is_left_to_numpy(env):
    yield env.timeout(1)
    table, draws = np.array([[3, 1.5], [2, 0.25], [2, 4]]), np.random.default_rng(4)
    print(
        table[:, 1].mean(), sum(table[1:, 0]), table[:, 0] * 2, table[0] @ table[1], np.average([1, 2], weights=[1, 3])
    )
    print(np.argsort([3, 1, 2]), np.sort(table[0]), np.linspace(0, 1, 3), np.unique([1, 1]), np.isclose(1, 1.0))
    print(
        np.random.choice(9, 3, False), draws.choice([4, 5, 6], 2, False, [0.5, 0.3, 0.2]), draws.standard_exponential()
    )
    name = draws.choice(["abc", "abd"])
    print([f"{name:2}", f"{name:5}", f"{name}", f"{name:2}."])


def case_several_places_are_set(env):
    yield env.timeout(1)
    table, row = np.arange(12.0).reshape(3, 4), np.arange(5.0)
    table[:, 1] = 0
    table[1:, 2] += [1, 2]
    table[table > 8] = -1
    table[tuple(np.arange(2))] = 0.5
    row[range(2)], row[np.where(row > 3)] = 7, -1
    row[[2, 3]] *= 2
    print(table, row)


NAMES = np.array(COLOURS)


def case_results_whose_types_come_from_samples(env):
    yield env.timeout(1)
    table, draws = np.array([[3, 1.5], [2, np.nan]]), np.random.default_rng(5)
    print(np.nanmean(table, axis=0), np.percentile([1, 2, 4], [5, 95]), np.histogram([1, 2.5], bins=2), np.square(2))
    print(draws.normal([1, 2], 1), draws.multinomial(5, [0.2, 0.8]), np.exp(table[0]), table.mean(axis=1))
    print([(np.log(x), np.exp(x), np.sin(x)) for x in draws.exponential(5, 50)])
    kept.extend([draws.choice(NAMES), draws.choice(NAMES, 2), draws.choice(["a", "bc"], size=1)])
    print(list(draws.choice([None, Exception], 3)))
