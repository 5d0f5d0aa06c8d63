"""The models on which `benchmarks.optimise` compares searches. They need no events, and so are quick."""

import functools
import heapq
import math

import numpy as np

import sim

CALLS_A_MINUTE = [0.6, 1.4, 2.6, 2.0, 1.5, 2.3, 1.3, 0.7]
WAGES = [1.3, 1.0, 1.0, 1.0, 1.0, 1.1, 1.2, 1.5]
SHIFT, TALK, PROMPT = 60.0, 4.0, 1 / 3


def staffing(env, staff):
    """Eight shifts of an hour, and the share of calls that are answered in 20 seconds. Calls in hand are finished."""
    stream = env.stream("calls")
    counts = stream.poisson(np.multiply(CALLS_A_MINUTE, SHIFT))
    times = np.concatenate([SHIFT * (shift + np.sort(stream.random(count))) for shift, count in enumerate(counts)])
    prompt = _answered_promptly(times, stream.exponential(TALK, len(times)), np.array(staff))
    env.cost.charge(float(np.dot(WAGES, staff)))
    env.tally("service", prompt / len(times))


@sim.kernel()
def _answered_promptly(times, talks, staff):
    ends, start, prompt = [0.0], 0.0, 0
    for call in range(len(times)):
        start = max(start, times[call])
        while True:
            while ends and ends[0] <= start:
                heapq.heappop(ends)
            shift = min(int(start / SHIFT), 7)
            if len(ends) < staff[shift]:
                break
            start = min(ends[0], SHIFT * (shift + 1) if shift < 7 else math.inf)
        heapq.heappush(ends, start + talks[call])
        prompt += start - times[call] <= PROMPT
    return prompt


def inventory(env, s, S, days=200):
    """The cost a day when stock at or under s is brought up to S: Zheng and Federgruen's problem with a mean of 21."""
    env.cost.charge(inventory_cost(s, S, env.stream("demand").poisson(21, days)))


@sim.kernel()
def inventory_cost(s, S, demands):
    stock, cost = S, 0.0
    for demand in demands:
        if stock <= s:
            stock, cost = S, cost + 64
        stock -= demand
        cost += stock if stock > 0 else -9 * stock
    return cost / len(demands)


@functools.cache
def exact_inventory(s, S, days=200):
    """The mean of that cost, from the distribution of the stock on each day."""
    from scipy.stats import poisson

    levels = np.arange(min(s, S) - 80, S + 1)
    moves = poisson.pmf(np.where(levels <= s, S, levels)[:, None] - levels, 21)
    costs = 64 * (levels <= s) + moves @ np.maximum(levels, -9 * levels)
    shares, total = (levels == S).astype(float), 0.0
    for _ in range(days):
        total, shares = total + shares @ costs, shares @ moves
    return total / days


def random_rules(seed):
    """200 different (s, S) rules. They are choices with no order, so a search cannot use their likeness."""
    places = np.random.default_rng(seed).choice(60 * 140, 200, replace=False).tolist()
    return [(place % 60, place % 60 + 1 + place // 60) for place in places]


def ruled_inventory(env, rule):
    inventory(env, *rule)
