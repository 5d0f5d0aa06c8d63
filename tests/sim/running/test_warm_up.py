import math

import pandas as pd
import pytest
import simpy

import sim


def visit(env, desk, stays, at, length):
    yield env.timeout(at)
    env.tally("came")
    env.cost.charge(100.0)
    with desk.request() as turn:
        yield turn
        yield env.timeout(length)
    stays.add(env.now - at)


def office(env):
    desk, stays = simpy.Resource(env, 1), sim.Observations(env, "stay")
    sim.watch(env, "desk", desk)
    env.cost.charge(7.0)
    env.tally("desks")
    env.cost.add_rate(1.0, power=1)
    for at, length in [(0, 4), (0, 4), (0, 4), (10, 3), (18, 1)]:
        env.process(visit(env, desk, stays, float(at), float(length)))


def test_costs_tallies_monitors_and_observations_all_leave_it_out(engine):
    runs = sim.run(office, until=20.0, warm_up=10, discount_rate=0.5, engine=engine)
    row = runs.rows[0]
    assert (row["time"], row["cost"], row["came"], row["desks"]) == (10, 7 + 200 + (400 - 100) / 2, 2, 1)
    assert row["discounted_cost"] == pytest.approx(7 + 100 + 100 * math.exp(-4) + 24 - 44 * math.exp(-5))
    assert (row["desk_utilisation"], row["desk_mean_queue"], row["desk_max_queue"]) == (0.6, 0.2, 1)
    assert (row["desk_mean_wait"], row["desk_requests_granted"]) == (1, 2)
    assert (row["stay_count"], row["stay_mean"]) == (3, (12 + 5 + 1) / 3)
    pd.testing.assert_frame_equal(runs.events, sim.run(office, until=20.0).events)
    assert "A warm-up of 10 is left out" in str(runs)


def backlog(env, waiting=60, gap=1.25):
    """M/M/1, whose steady wait is 4 at this load."""
    desk, stream = simpy.Resource(env, 1), env.stream("all")
    sim.watch(env, "desk", desk)

    def serve():
        with desk.request() as turn:
            yield turn
            yield env.timeout(stream.exponential(1.0))

    def arrive():
        while True:
            yield env.timeout(stream.exponential(gap))
            env.process(serve())

    for _ in range(waiting):
        env.process(serve())
    env.process(arrive())


def test_auto_finds_the_steady_state():
    settings = {"until": 2000, "replications": 20, "log": False}
    runs = sim.run(backlog, warm_up="auto", **settings)
    found = sim.mean_interval(runs.summary.desk_mean_wait)
    assert found.mean == pytest.approx(4, abs=found.half_width) and 300 <= runs.warm_up < 1000
    assert sim.run(backlog, **settings).summary.desk_mean_wait.mean() > 7


def test_auto_says_when_there_is_no_steady_state_and_cuts_nothing_needlessly():
    with pytest.warns(UserWarning, match=r"desk\.queue had not settled"):
        result = sim.experiment(backlog, grid={"gap": [0.5], "waiting": [0]}, until=200, warm_up="auto", replications=2)
    assert result.warm_up == 100 and (result.summary.time == 100).all()
    assert sim.run(lambda env: env.cost.add_rate(0.1), until=70, warm_up="auto").warm_up == 0


def test_a_folder_keeps_to_its_warm_up(tmp_path):
    assert (
        sim.experiment(office, until=20, warm_up=10, replications=1, out=tmp_path).folder.description["warm_up"] == 10
    )
    for other in (0, 5):
        with pytest.raises(sim.InputError, match=r"with warm_up 10\.0, not"):
            sim.experiment(office, until=20, warm_up=other, replications=1, out=tmp_path)


@pytest.mark.parametrize(
    ("until", "warm_up", "message"),
    [(20, 20, "less than until"), (20, -1, "from 0"), (20, "Auto", "'auto'"), (math.inf, "auto", "finite until")],
)
def test_bad_input(until, warm_up, message):
    with pytest.raises(sim.InputError, match=message):
        sim.run(office, until=until, warm_up=warm_up)


def test_an_episode_that_ends_within_it():
    with pytest.raises(sim.ModelError, match="ended at time 19, within the warm-up of 50"):
        sim.run(office, until=math.inf, warm_up=50)


def fading(env, length):
    def costs():
        with env.cost.holding(1.0):
            yield env.timeout(length)

    env.process(costs())


@pytest.mark.parametrize("study", ["experiment", "optimise"])
def test_a_folder_keeps_the_warm_up_that_its_pilot_chose_when_designs_are_added(study, tmp_path):
    def go(lengths, warm_up="auto", out=tmp_path / "auto", **options):
        options |= {"grid" if study == "experiment" else "over": {"length": lengths}}
        result = getattr(sim, study)(fading, until=100, warm_up=warm_up, replications=20, out=out, **options)
        return {*(100 - result.summary.time)}

    first = go([2, 4])
    assert go([2, 4, 6]) == first
    with pytest.warns(UserWarning, match="the pilot now asks for"):
        assert go([2, 4, 30]) == first
    assert min(go([2, 4, 30], overwrite=True)) >= 30
    go([2, 4], 1, tmp_path / "given")
    with pytest.raises(sim.InputError, match="with warm_up 1"):
        go([2, 4], out=tmp_path / "given")
