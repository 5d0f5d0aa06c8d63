"""Bandits, Monte Carlo, TD, SARSA and actor-critic, against exact values and against each other."""

import itertools
import math

import numpy as np
import pytest

import learners
import sim
from learners import (
    TD,
    ActorCritic,
    Bandit,
    Boltzmann,
    Linear,
    MonteCarloControl,
    MonteCarloEvaluation,
    Network,
    NStepTD,
    QLearning,
    Sarsa,
    Tiles,
)

RATE, STATES = 0.2, 4
_rng = np.random.default_rng(6)
# A semi-Markov problem. Action 1 is barred in state 0, and each step ends the trajectory with probability 0.15.
MOVES = _rng.dirichlet(np.full(STATES, 0.5), (STATES, 2))
COSTS, TIMES, ENDING = _rng.uniform(0, 1, (STATES, 2)), _rng.choice([0.2, 3.0], (STATES, 2)), 0.15
THRESHOLDS = MOVES.cumsum(axis=2)


def exact(actions):
    rows = np.arange(STATES)
    onward = (1 - ENDING) * np.exp(-RATE * TIMES[rows, actions])[:, None] * MOVES[rows, actions]
    return np.linalg.solve(np.eye(STATES) - onward, COSTS[rows, actions])


BEST = min(
    ((0, *rest) for rest in itertools.product((0, 1), repeat=STATES - 1)), key=lambda actions: exact(actions).sum()
)


def walk(env, agent, stream, show):
    state = stream.integers(STATES)
    while True:
        action = agent.decide(show(state), (True, state > 0))
        agent.account.charge(COSTS[state, action])
        yield env.timeout(TIMES[state, action])
        state = min((THRESHOLDS[state, action] < stream.random()).sum(), STATES - 1)
        if stream.random() < ENDING:
            agent.finish()
            state = stream.integers(STATES)


def as_integer(state):
    return state


def as_vector(state):
    return [float(state == place) for place in range(STATES)]


def walkers(count=1, vectors=False):
    def model(env):
        space = {"features": STATES} if vectors else {"states": STATES}
        for number in range(count):
            agent = env.agent(f"a{number}", **space, actions=2, account=sim.Account(env, f"a{number}"))
            env.process(walk(env, agent, env.stream("walk", number), as_vector if vectors else as_integer))

    return model


@sim.compilable
def last_allowed(state, allowed):
    return 1 if allowed[1] else 0


FOLLOWED = exact([0, 1, 1, 1])


def train(learner, model=None, **settings):
    defaults = {"discount_rate": RATE, "until": 5000, "episodes": 20, "engine": "compiled"}
    return sim.train(model or walkers(2), learner, **defaults | settings)


EVALUATORS = {
    "first-visit Monte Carlo": lambda: MonteCarloEvaluation(last_allowed),
    "every-visit Monte Carlo": lambda: MonteCarloEvaluation(last_allowed, visits="every"),
    "TD(0)": lambda: TD(last_allowed),
    "3-step TD": lambda: NStepTD(last_allowed, n=3),
    "TD(0.7)": lambda: TD(last_allowed, decay=0.7),
    "replacing": lambda: TD(last_allowed, decay=0.7, traces="replacing"),
    "first-visit, off-line": lambda: TD(last_allowed, decay=0.7, traces="first", offline=True),
    "random termination": lambda: TD(last_allowed, decay=0.7, random_termination=True),
}
CONTROLLERS = {
    "Q-learning": QLearning,
    "SARSA(λ)": Sarsa,
    "Monte Carlo control": MonteCarloControl,
    "actor-critic": ActorCritic,
}


@pytest.mark.parametrize("name", EVALUATORS)
def test_evaluation_finds_the_exact_costs(name):
    learner = EVALUATORS[name]()
    train(learner, episodes=60)
    assert [learner.value(state) for state in range(STATES)] == pytest.approx(FOLLOWED, rel=0.05)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_control_finds_the_best_policy(name):
    policy = train(CONTROLLERS[name]()).policy
    assert tuple(policy.act(state, (True, state > 0)) for state in range(STATES)) == BEST
    assert tuple(np.where([[1, 0], *[[1, 1]] * 3], COSTS, 9).argmin(axis=1)) != BEST  # so it had to look ahead


@pytest.mark.parametrize("make", [*EVALUATORS.values(), *list(CONTROLLERS.values())[1:]])
def test_both_engines_learn_the_same(make):
    reference, compiled = make(), make()
    train(reference, until=40, episodes=3, engine="simpy")
    train(compiled, until=40, episodes=3)
    np.testing.assert_equal(reference.state_dict(), compiled.state_dict())


@pytest.mark.parametrize("approximator", [Linear, lambda: Network(8), lambda: Linear(Tiles([0] * 4, [1] * 4, 1, 2))])
def test_approximate_td(approximator):
    learner = TD(last_allowed, approximator(), decay=0.5)
    train(learner, walkers(vectors=True))
    assert [learner.value(as_vector(state)) for state in range(STATES)] == pytest.approx(FOLLOWED, rel=0.05)


def test_td_over_a_torch_module_equals_td_over_the_linear_model():
    torch = pytest.importorskip("torch")
    module = torch.nn.Linear(STATES, 1).double()
    torch.nn.utils.vector_to_parameters(torch.zeros(STATES + 1).double(), module.parameters())
    pair = [TD(last_allowed, model, decay=0.8, step=0.05) for model in (module, Linear(normalize=False))]
    for learner in pair:
        train(learner, walkers(vectors=True), until=60, episodes=2, engine="simpy")
    np.testing.assert_allclose(*(learner.approximator.get_parameters() for learner in pair))


def table_after(learner, **settings):
    train(learner, walkers(), **{"until": 60, "episodes": 4, "engine": "simpy"} | settings)
    return learner.approximator.entries[:, 0]


def test_off_line_td_1_is_monte_carlo():
    monte_carlo = table_after(MonteCarloEvaluation(last_allowed, step=0.1))
    np.testing.assert_allclose(
        table_after(TD(last_allowed, decay=1, traces="first", offline=True, step=0.1)), monte_carlo, rtol=1e-5
    )


def test_one_step_td_is_td_0():
    np.testing.assert_allclose(
        table_after(NStepTD(last_allowed, n=1, step=0.1)), table_after(TD(last_allowed, step=0.1))
    )


@pytest.mark.parametrize("traces", ["accumulating", "first"])
def test_the_forward_and_backward_views_agree(traces):
    class ForwardView:
        """Equations 4.17, 4.18 and 4.20, as they are written."""

        values, steps = np.zeros(STATES), ()
        act = staticmethod(last_allowed)

        def learn(self, transition):
            self.steps += (transition,)
            if transition.ended:
                self.end_episode(None)

        def end_episode(self, summary):
            values, states = self.values.copy(), [step.state for step in self.steps]
            errors = [step.cost + step.discount * values[step.next_state] - values[step.state] for step in self.steps]
            for k, state in enumerate(states):
                weights = np.cumprod([1, *(0.6 * step.discount for step in self.steps[k:-1])])
                if traces == "accumulating" or states.index(state) == k:
                    self.values[state] += 0.1 * weights @ errors[k:]
            self.steps = ()

    forward = ForwardView()
    train(forward, walkers(), until=60, episodes=4, engine="simpy")
    backward = table_after(TD(last_allowed, decay=0.6, traces=traces, offline=True, step=0.1))
    np.testing.assert_allclose(backward, forward.values, rtol=1e-5)


@pytest.mark.parametrize(("traces", "expected"), [("accumulating", 0.175), ("replacing", 0.1), ("first", 0.025)])
def test_kinds_of_trace_by_hand(traces, expected):
    """One state, visited three times, with the only cost at the end."""

    def process(env, agent):
        for _ in range(3):
            agent.decide(0)
            yield env.timeout(1)
        env.cost.charge(1)

    learner = TD(lambda state: 0, decay=0.5, traces=traces, step=0.1)
    sim.train(
        lambda env: env.process(process(env, env.agent("a", states=1, actions=1))),
        learner,
        discount_rate=0,
        until=math.inf,
        episodes=1,
    )
    assert learner.value(0) == pytest.approx(expected)


def pull(env, agent):
    while True:
        arm = agent.decide(0)
        cost = env.stream("arms").normal((1.0, 0.0, 2.0)[arm])
        env.emit("paid", arm, cost)
        env.cost.charge(cost)
        yield env.timeout(1)


@pytest.mark.parametrize("step", [None, 0.1])
@pytest.mark.parametrize("exploration", [None, Boltzmann(1.0)])
def test_bandit_estimates_are_jains_averages(step, exploration, engine):
    learner = Bandit(step=step, exploration=exploration)
    trained = train(
        learner,
        lambda env: env.process(pull(env, env.agent("a", states=1, actions=3))),
        until=500,
        episodes=1,
        log=True,
        engine=engine,
    )
    paid = trained.runs.events[:-1].groupby("entity").value
    expected = (
        paid.mean() if step is None else paid.apply(lambda costs: 0.1 * 0.9 ** np.arange(len(costs))[::-1] @ costs)
    )
    assert learner.values(0) == pytest.approx(expected.tolist())
    assert trained.policy.act(0) == paid.size().idxmax() == 1


@pytest.mark.parametrize("make", [Sarsa, MonteCarloControl, ActorCritic])
def test_the_contract_saving_and_checkpoints(make, tmp_path, monkeypatch):
    sim.check_learner(make, episodes=100)

    def interrupt(done):
        raise KeyboardInterrupt

    settings = {"until": 50, "episodes": 3, "engine": "simpy"}
    unbroken, resumed = make(), make()
    train(unbroken, **settings).policy.save(tmp_path / "policy")
    with pytest.raises(sim.Interrupted):
        train(make(), checkpoint=tmp_path / "checkpoint", progress=interrupt, **settings)
    train(resumed, checkpoint=tmp_path / "checkpoint", **settings)
    np.testing.assert_equal(resumed.state_dict(), unbroken.state_dict())
    np.testing.assert_array_equal(learners.load(tmp_path / "policy").rule.q.entries, unbroken.approximator.entries)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TD(last_allowed, decay=2), "from 0 to 1"),
        (lambda: Sarsa(traces="dutch"), "traces must be"),
        (lambda: Sarsa(traces="replacing"), "need integer states"),
        (lambda: MonteCarloEvaluation(last_allowed), "visits='every'"),
        (lambda: NStepTD(last_allowed, n=0), "n must be"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(sim.InputError, match=message):
        train(make(), walkers(vectors=True), engine="simpy", until=1)
