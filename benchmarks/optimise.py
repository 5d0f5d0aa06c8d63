"""`sim.optimise` against brute force and Optuna: `python -m benchmarks.optimise [rules|inventory|staffing] [N]`.

Each search is repeated on N seeds, and its answer is judged by the exact mean, or on 4,000 replications that no search
has seen. Optuna (`pip install optuna`) has twice the replications, on common random numbers, and is tried with several
numbers of them to a trial.
"""

import functools
import sys
import time
import warnings

import numpy as np

import sim
from benchmarks.study_problems import (
    exact_inventory,
    inventory,
    inventory_cost,
    random_rules,
    ruled_inventory,
    staffing,
)
from sim.model.streams import episode_key, open_stream
from sim.support.names import code_of

SERVICE, MOST_STAFF = 0.8, 20


class Bare:
    """Just enough of an environment for these models, with the streams of a real one."""

    def __init__(self, seed, replication):
        self.key, self.cost, self.figures = episode_key(seed, "run", replication), self, {}

    def stream(self, name):
        return open_stream(self.key, code_of(name), 0)

    def charge(self, amount):
        self.figures["cost"] = amount

    def tally(self, name, amount):
        self.figures[name] = amount


def simulated(model, seed, count, **design):
    """A row for each replication: the cost, and then any tally."""
    envs = [Bare(seed, number) for number in range(count)]
    for env in envs:
        model(env, **design)
    return np.array([list(env.figures.values()) for env in envs])


def rules(seeds):
    """Each seed has its own 200 rules, so some have a clear winner and some a near tie."""
    right, used, losses, brute = 0, [], [], []
    for seed in range(seeds):
        costs = {rule: exact_inventory(*rule) for rule in random_rules(seed)}
        near = sorted(costs, key=costs.get)[:15]
        result = sim.optimise(ruled_inventory, over={"rule": list(costs)}, until=1, seed=seed, progress=False)
        right += result.best["rule"] == near[0]
        used.append(result.replications)
        losses.append(costs[result.best["rule"]] / costs[near[0]] - 1)
        # Leaving out the rules that could hardly win can only help brute force.
        demands = np.random.default_rng(seed).poisson(21, (1000, 200))
        totals = np.cumsum([[inventory_cost(*rule, own) for own in demands] for rule in near], axis=1)
        brute.append(totals.argmin(axis=0) == 0)
    print(f"sim.optimise, {sim.mean_interval(used)} replications: right {right} of {seeds}")
    print(
        f"It is within 0.1% of the best in {sum(loss < 0.001 for loss in losses)}, and at worst {max(losses):.2%} off."
    )
    for each in (5, 10, 20, 30, 50, 100, 200, 500, 1000):
        print(f"Brute force, {200 * each:,} replications: right {sum(own[each - 1] for own in brute)} of {seeds}")


def by_optuna(model, suggest, seed, budget, each, sampler):
    import optuna

    def objective(trial):
        design = suggest(trial)
        cost, *service = simulated(model, seed, each, **design).mean(axis=0)
        trial.set_user_attr("design", design)
        trial.set_user_attr("shortfall", [SERVICE - share for share in service] or [0.0])
        return cost

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    limits = {"constraints_func": lambda trial: trial.user_attrs["shortfall"]} if model is staffing else {}
    options = {"multivariate": True} if sampler == "TPE" else {}
    study = optuna.create_study(sampler=getattr(optuna.samplers, f"{sampler}Sampler")(seed=seed, **limits, **options))
    study.optimize(objective, n_trials=budget // each)
    best = min(study.trials, key=lambda trial: (max(*trial.user_attrs["shortfall"], 0), trial.value))
    return best.user_attrs["design"]


def compare(model, suggest, judge, budget, rivals, seeds, **problem):
    searches = {
        f"sim.optimise, {budget}": lambda x: sim.optimise(model, until=1, replications=budget, seed=x, **problem).best
    }
    for sampler, each in rivals:
        name = f"Optuna {sampler}, {2 * budget} at {each} a trial"
        searches[name] = functools.partial(by_optuna, model, suggest, budget=2 * budget, each=each, sampler=sampler)
    for name, search in searches.items():
        started = time.process_time()
        designs = [search(seed) for seed in range(seeds)]
        print(f"{name}: {judge(designs)}; {(time.process_time() - started) / seeds:.1f} CPU seconds each", flush=True)


def compare_on_inventory(seeds, rivals=(("TPE", 3), ("TPE", 10), ("GP", 12))):
    least = min(exact_inventory(s, S) for s in range(13, 18) for S in range(62, 69))

    def suggest(trial):
        s = trial.suggest_int("s", 0, 99)
        return {"s": s, "S": trial.suggest_int("S", s + 1, 199)}

    def judge(designs):
        return f"{sim.mean_interval([100 * (exact_inventory(**x) / least - 1) for x in designs])}% over the optimum"

    over = {"s": range(100), "S": range(1, 200)}
    compare(inventory, suggest, judge, 300, rivals, seeds, over=over, where=lambda s, S: s < S)


def compare_on_staffing(seeds, rivals=(("TPE", 5), ("TPE", 20))):
    def suggest(trial):
        return {"staff": [trial.suggest_int(f"staff_{shift}", 1, MOST_STAFF) for shift in range(8)]}

    def judge(designs):
        costs, services = np.array([simulated(staffing, -1, 4000, **x).mean(axis=0) for x in designs]).T
        met = f"{(services >= SERVICE).sum()} of {len(designs)} meet the limit"
        return f"cost {sim.mean_interval(costs)}, service {services.mean():.3f}, {met}"

    problem = {"over": {"staff": [range(1, MOST_STAFF + 1)] * 8}, "subject_to": {"service": (SERVICE, None)}}
    compare(staffing, suggest, judge, 1000, rivals, seeds, **problem)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"rules": (rules, 200), "inventory": (compare_on_inventory, 20), "staffing": (compare_on_staffing, 10)}
    for part in sys.argv[1:2] or parts:
        run, seeds = parts[part]
        run(int(sys.argv[2]) if sys.argv[2:] else seeds)
