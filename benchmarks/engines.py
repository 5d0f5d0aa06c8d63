"""The speed of the engines, beside SimPy and cimba. Run `python -m benchmarks.engines` on an idle machine."""

import functools
import sys

import simpy

import sim
from benchmarks import queues
from benchmarks.command import python
from benchmarks.timing import best_seconds, report
from examples import admission, classics
from learners import QLearning


def job(model, until, engine="compiled", log=False, **settings):
    run = functools.partial(sim.run, model, engine=engine, log=log, **settings)
    run(until=min(until, 1))
    return functools.partial(run, until=until)


def against_simpy():
    short, long = 3e4, 3e6
    jobs = lambda: queues.bare_simpy(short), job(queues.mm1, short, "simpy"), job(queues.mm1, long)
    bare, ours, compiled, with_numpy = best_seconds(*jobs, lambda: queues.bare_simpy(short, numpy=True), repeats=15)
    report("M/M/1 on bare SimPy, customers/s", f"{queues.LOAD * short / bare:,.0f}")
    report("M/M/1 compiled, customers/s", f"{queues.LOAD * long / compiled:,.0f}")
    report("  times bare SimPy", f"{bare / short / (compiled / long):.0f}")
    report("our SimPy engine, time over bare SimPy", f"{ours / bare - 1:+.0%}")
    report("  over bare SimPy that also draws from NumPy", f"{ours / with_numpy - 1:+.0%}")


@sim.compilable
def rule(state):
    return state[1] == 0 or state[0] < 4


def in_python(state):
    """It is left to Python, since compiled code has no `id`."""
    return id(state) > 0 and rule(state)


def native():
    def watched(env):
        server = simpy.Resource(env)
        sim.watch(env, "server", server)
        env.process(queues.source(env, server))

    def training(engine):
        return lambda: sim.train(
            admission.clinic, QLearning(), discount_rate=0.05, until=5e3, episodes=1, engine=engine
        )

    jobs = {
        "M/M/1 with streams": lambda engine: job(queues.mm1, 3e4, engine),
        "  watched, with the log on": lambda engine: job(watched, 2e4, engine, log=True),
        "clinic under a rule, with the log on": lambda engine: job(admission.clinic, 5e3, engine, True, policy=rule),
        "  trained by Q-learning": training,
    }
    for label, on in jobs.items():
        slow, fast = best_seconds(on("simpy"), on("native"))
        report(f"{label}: native, times SimPy", f"{slow / fast:.1f}")


def native_memory():
    """Run it first, since a child's peak memory starts from this process's own."""
    for customers in (10**5, 10**7):
        run = f"sim.run(queues.mm1, until={customers / queues.LOAD}, engine='native', progress=False)"
        peak = python("-c", f"import sim; from benchmarks import queues; {run}").megabytes
        report(f"{customers:,} customers on the native engine, peak memory", f"{peak:.1f} MB")


def against_cimba():
    until, cimba = 1e7, queues.cimba_two_processes()
    if cimba is None:
        print("cimba is not installed: pip install cimba")
        return
    cimba(1)
    ours, theirs = best_seconds(job(queues.two_processes, until), lambda: cimba(until))
    report("M/M/1 as two processes, on cimba, customers/s", f"{queues.LOAD * until / theirs:,.0f}")
    report("  compiled, times cimba", f"{theirs / ours:.2f}")


def classic_models():
    for model, until in zip(classics.MODELS, (1e4, 3e4, 3e4, 5e5, 5e4), strict=True):
        ratios = []
        for log in (False, True):
            slow, fast = best_seconds(job(model, until, "simpy", log), job(model, 30 * until, log=log))
            ratios.append(f"{30 * slow / fast:.0f}")
        report(f"{model.__name__}: compiled, times SimPy; log off / on", " / ".join(ratios))


def learning():
    until, settings = 5e5, {"discount_rate": 0.05, "engine": "compiled", "episodes": 1}
    sim.train(admission.clinic, QLearning(), until=1, **settings)
    fixed, learned, python = best_seconds(
        job(admission.clinic, until, policy=rule, discount_rate=0.05),
        lambda: sim.train(admission.clinic, QLearning(), until=until, **settings),
        job(admission.clinic, until / 10, policy=in_python, discount_rate=0.05),
    )
    report("clinic under a compiled rule, customers/s", f"{3.5 * until / fixed:,.0f}")
    report("  time that Q-learning adds", f"{learned / fixed - 1:+.0%}")
    report("  a Python policy adds, for each decision", f"{(10 * python - fixed) / (3.5 * until) * 1e6:.1f} µs")
    (episodes,) = best_seconds(job(admission.clinic, 1e-9, policy=rule, replications=1000))
    report("  setting up an episode", f"{episodes:.2f} ms")


def crowds():
    sizes = 10, 1000, 100_000, 1_000_000
    times = best_seconds(*(job(queues.crowd(size), 1e7) for size in sizes), repeats=2)
    for size, seconds in zip(sizes[1:], times[1:], strict=True):
        report(f"{size:,} live processes, time over that with 10", f"{seconds / times[0]:.1f}")


if __name__ == "__main__":
    for benchmark in (native_memory, native, against_simpy, against_cimba, classic_models, learning, crowds):
        if benchmark.__name__ in sys.argv or not sys.argv[1:]:
            benchmark()
