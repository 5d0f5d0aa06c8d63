import math

import numpy as np
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sim


def visit(env, staff, number, at, length, priority, pauses):
    yield env.timeout(at)
    with staff.request(priority) as turn:
        yield turn
        env.emit("start", number)
        if pauses:
            yield from staff.work(turn, length)
        else:
            yield env.timeout(length)
    env.emit("end", number)


def played(make, jobs, pauses, engine="auto", until=100.0, **more):
    """Each job is when it comes, how long it takes and its priority."""

    def model(env):
        staff = make(env)
        sim.watch(env, "staff", staff)
        for number, (at, length, priority) in enumerate(jobs):
            env.process(visit(env, staff, number, float(at), float(length), priority, pauses))

    runs = sim.run(model, until=until, engine=engine, **more)
    ends = runs.events.query("event == 'end'").set_index("entity").time.reindex(range(len(jobs)))
    return ends.tolist(), runs.summary.iloc[0]


def shifts(env, **more):
    return sim.Roster(env, [2, 0, 1], [10.0, 5.0, 20.0], **more)


JOBS = [(0, 12, 0), (1, 13, 0), (10, 2, 1), (12, 3, 0)]


def test_jobs_are_finished_in_overtime_or_resumed_ahead_of_the_queue(engine):
    ends, summary = played(shifts, JOBS, False, engine)
    assert ends == [12, 14, 20, 18]
    assert (summary.staff_staffed_time, summary.staff_overtime, summary.staff_utilisation) == (40, 6, 30 / 46)
    ends, summary = played(shifts, JOBS, True, engine)
    assert ends == [17, 21, 26, 24]
    assert (summary.staff_overtime, summary.staff_utilisation, summary.staff_mean_wait) == (0, 30 / 40, (14 + 9) / 4)


def test_a_new_crew_starts_while_the_old_one_finishes():
    jobs = [(0, 14, 0), (1, 2, 0)]
    ends, summary = played(lambda env: sim.Roster(env, [1, 1], 10), jobs, False)
    assert (ends, summary.staff_overtime) == ([14, 16], 0)
    ends, summary = played(lambda env: sim.Roster(env, [1, 1], 10, new_crews=True), jobs, False)
    assert (ends, summary.staff_overtime, summary.staff_utilisation) == ([14, 12], 4, 16 / 24)


def test_the_edges_of_shifts():
    def nights_off(env):
        return sim.Roster(env, [1, 0], [0.3, 0.7], repeat=True)

    assert played(nights_off, [(0.1, 0.2, 0), (0.3, 0.1, 0), (5, 0.7, 0)], True)[0] == pytest.approx([0.3, 1.1, 7.1])
    assert np.isnan(played(lambda env: sim.Roster(env, [1, 1], 5), [(10, 1, 0)], False)[0]).all()
    assert played(lambda env: sim.Roster(env, [0, 3], [5, math.inf]), [(0, 1, 0)] * 3, False)[0] == [6, 6, 6]


@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=4).filter(any),
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 6), st.just(0)), min_size=1, max_size=8),
)
def test_interrupted_work_agrees_with_a_count_of_each_minute(capacities, jobs):
    jobs = sorted(jobs)
    left, expected = [length for _, length, _ in jobs], [0] * len(jobs)
    for minute in range(300):
        present = [number for number, (at, _, _) in enumerate(jobs) if at <= minute and left[number]]
        for number in present[: capacities[minute // 3 % len(capacities)]]:
            left[number], expected[number] = left[number] - 1, minute + 1
    assert played(lambda env: sim.Roster(env, capacities, 3, True), jobs, True, until=301)[0] == expected


def test_machines_fail_by_the_clock_or_by_use(engine):
    def lathe(by_use):
        return lambda env: sim.Machines(env, life=10.0, repair=3.0, by_use=by_use)

    jobs = [(4, 8, 0), (20, 4, 0)]
    ends, summary = played(lathe(False), jobs, True, engine, until=30.0)
    assert (ends, summary.staff_failures, summary.staff_availability) == ([15, 27], 2, 24 / 30)
    ends, summary = played(lathe(True), jobs, True, engine, until=30.0)
    assert (ends, summary.staff_failures, summary.staff_utilisation) == ([12, 27], 1, 12 / 27)
    ends, summary = played(lathe(False), [(4, 8, 0), (5, 1, 0)], False, engine, until=20.0)
    assert ends == [12, 16]  # the failure waited for the first job


def test_machines_in_shifts_and_a_job_that_moves_to_a_spare():
    def plant(env):
        return sim.Machines(env, [2, 0], [10, 10], True, life=6, repair=100, by_use=True)

    assert played(plant, [(0, 11, 0)], True)[0] == [21]


def test_the_repairman_problem():
    def plant(env):
        lives, repairs = TIMES
        sim.watch(env, "m", sim.Machines(env, 4, life=lives, repair=repairs, crew=simpy.Resource(env, 1)))

    shares = np.array([math.perm(4, down) * 0.2**down for down in range(5)])
    found = sim.mean_interval(sim.run(plant, until=2000, replications=10, log=False).summary.m_availability, level=0.99)
    assert found.mean == pytest.approx(1 - shares @ np.arange(5) / shares.sum() / 4, abs=found.half_width)


TIMES = sim.distribution(stats.expon(scale=10)), sim.distribution(stats.expon(scale=2))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda env: sim.Roster(env, [2, -1], 5), "not negative, unlike -1"),
        (lambda env: sim.Roster(env, [1.5], 5), "whole number"),
        (lambda env: sim.Roster(env, [], 5), "capacities must be a list"),
        (lambda env: sim.Roster(env, 3, 5), "capacities must be a list"),
        (lambda env: sim.Roster(env, [1, 2], [5]), "as many durations"),
        (lambda env: sim.Roster(env, [1, 2], [5, 0]), "positive number, not 0"),
        (lambda env: sim.Machines(env, life=0, repair=1), "life must be more than 0"),
        (lambda env: sim.Machines(env, life=stats.norm(5), repair=1), "never be negative"),
        (lambda env: sim.Machines(env, [1, 2], life=1, repair=1), "need the durations"),
        (lambda env: next((staff := sim.Roster(env, [0], 1)).work(staff.request(), 1)), "yield the request first"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(sim.SojournError, match=message):
        sim.run(make, until=1)


@pytest.mark.parametrize("breaks", [False, True])
def test_work_that_ends_with_the_shift_or_the_machines_life_keeps_its_server_to_tidy_up(breaks):
    def job(env, servers):
        with servers.request() as turn:
            yield turn
            yield from servers.work(turn, 8)
            yield env.timeout(1)

    def model(env):
        servers = sim.Machines(env, life=8, repair=16) if breaks else sim.Roster(env, [1], 8)
        sim.watch(env, "it", servers)
        env.process(job(env, servers))

    row = sim.run(model, until=10).summary.iloc[0]
    assert row.it_mean_busy == pytest.approx(0.9)
    assert row.it_availability == pytest.approx(0.9) if breaks else row.it_overtime == 1
