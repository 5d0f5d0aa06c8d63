"""Rosters against Ciw, and the warm-up against a formula: `python -m benchmarks.rosters`.

Install Ciw in an environment of its own, since it brings a package called `tests`, which hides ours. Both simulators
get the same customers, so every departure should agree. Ciw changes its whole crew at each shift, as `new_crews` does.
"""

import numpy as np
import simpy

import sim
from benchmarks.timing import best_seconds

CAPACITIES, DURATIONS, UNTIL = [2, 0, 4, 3, 1], [30.0, 10.0, 25.0, 20.0, 15.0], 10_000.0


def customers(seed, classes):
    """For each priority, the gaps between its arrivals and the lengths of their services."""
    rng = np.random.default_rng(seed)
    return [
        (rng.exponential(1.6 * classes, 9000).tolist(), rng.exponential(3.0, 9000).tolist()) for _ in range(classes)
    ]


def visit(env, staff, priority, length, pauses):
    arrived = env.now
    with staff.request(priority) as turn:
        yield turn
        if pauses:
            yield from staff.work(turn, length)
        else:
            yield env.timeout(length)
    env.emit("left", value=arrived)


def arrivals(env, staff, priority, gaps, lengths, pauses):
    for number in range(len(gaps)):
        yield env.timeout(gaps[number])
        env.process(visit(env, staff, priority, lengths[number], pauses))


def by_sojourn(given, pauses, engine, log=True):
    def model(env):
        staff = sim.Roster(env, CAPACITIES, DURATIONS, repeat=True, new_crews=True)
        sim.watch(env, "staff", staff)
        for priority, (gaps, lengths) in enumerate(given):
            env.process(arrivals(env, staff, priority, gaps, lengths, pauses))

    return sim.run(model, until=UNTIL, engine=engine, log=log)


def by_ciw(given, pauses):
    import ciw

    names = [f"class {priority}" for priority in range(len(given))]
    network = ciw.create_network(
        arrival_distributions={name: [ciw.dists.Sequential(own[0])] for name, own in zip(names, given, strict=True)},
        service_distributions={name: [ciw.dists.Sequential(own[1])] for name, own in zip(names, given, strict=True)},
        priority_classes={name: priority for priority, name in enumerate(names)},
        number_of_servers=[ciw.Schedule(CAPACITIES, np.cumsum(DURATIONS).tolist(), "resume" if pauses else False)],
    )
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_time(UNTIL)
    return simulation


def against_ciw():
    for classes, pauses in (1, False), (2, False), (1, True), (2, True):
        given = customers(classes, classes)
        records = by_ciw(given, pauses).get_all_records(only=["service"])
        expected = np.array(sorted((x.arrival_date, x.exit_date) for x in records))
        print(f"{classes} priorities, jobs {'resumed' if pauses else 'finished'}: {len(expected):,} departures")
        for engine in "simpy", "native", "compiled":
            runs = by_sojourn(given, pauses, engine)
            found = runs.events.query("event == 'left'").sort_values("value")[["value", "time"]].to_numpy()
            gap = np.abs(found - expected).max() if found.shape == expected.shape else np.inf
            print(f"  {engine}: the largest difference is {gap:.1g}; overtime {runs.rows[0]['staff_overtime']:.6f}")
        if not pauses:  # Ciw's own figure forgets a shift if a job lasts right through it
            changes = np.cumsum(DURATIONS * round(UNTIL / sum(DURATIONS)))
            relieved = changes[np.searchsorted(changes, [x.service_start_date for x in records], "right")]
            print(f"  overtime in Ciw's records: {np.maximum([x.exit_date for x in records] - relieved, 0).sum():.6f}")
    given = customers(0, 2)
    jobs = {x: lambda x=x: by_sojourn(given, False, x, log=False) for x in ("simpy", "native", "compiled")}
    jobs["Ciw"] = lambda: by_ciw(given, False)
    print("CPU seconds:", ", ".join(f"{x} {y:.3f}" for x, y in zip(jobs, best_seconds(*jobs.values()), strict=True)))


def backlog(env):
    """M/M/1 at a load of 0.8, whose steady wait is 3.2, with 60 waiting at the start."""
    desk, stream = simpy.Resource(env, 1), env.stream("all")
    sim.watch(env, "desk", desk)

    def serve():
        with desk.request() as turn:
            yield turn
            yield env.timeout(stream.exponential(0.8))

    def arrive():
        while True:
            yield env.timeout(stream.exponential(1.0))
            env.process(serve())

    for _ in range(60):
        env.process(serve())
    env.process(arrive())


def against_the_steady_state(seeds=20):
    for warm_up in 0, "auto":
        runs = [sim.run(backlog, until=2000, warm_up=warm_up, replications=20, seed=x, log=False) for x in range(seeds)]
        waits = [sim.mean_interval(own.columns["desk_mean_wait"]) for own in runs]
        covered = sum(abs(wait.mean - 3.2) <= wait.half_width for wait in waits)
        lengths, mean = [own.warm_up for own in runs], sim.mean_interval([wait.mean for wait in waits])
        print(f"warm_up={warm_up}: {min(lengths):g} to {max(lengths):g}, wait {mean}, {covered} of {seeds} cover 3.2")


if __name__ == "__main__":
    against_ciw()
    against_the_steady_state()
