"""Proximal policy optimisation (Schulman et al., 2017) with generalised advantages, in continuous time."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from learners.approximators.torch_module import import_torch
from learners.deep.batch_learner import BatchLearner, share, unless_off
from learners.deep.memory import States
from learners.deep.perceptron import Perceptron, Tensor, Values, learning_mode
from learners.exploration import Boltzmann
from learners.samples import sample_for
from learners.schedules import Geometric, Schedule, Straight, value_at
from sim import InputError, Space, Transition, check_count

DEFAULT_STEP, DEFAULT_ENTROPY = Geometric(0.002, 0.0002), Straight(0.15, 0.005)
RESCALING_RATE, IMITATING_STEPS = 0.2, 60
LEAST_EXCESS = 1e-3  # as a share of the values' spread


class Decision:
    """What a transition does not say of its first half."""

    def __init__(self, state: Any, allowed: np.ndarray, action: int, probability: float) -> None:
        self.state, self.allowed, self.action, self.probability = state, allowed, action, probability
        self.previous = -1  # the number of the transition that led here


class PPO(BatchLearner):
    """Takes action u with probability in proportion to exp(-z(x, u)), and fits a critic V(x) to the cost to go.

    A round makes `epochs` passes over the transitions since the last, each in `batches` steps of Adam. With A the
    excess cost of an action, and r its probability over that when it was taken, the actor minimises the mean of

        max(r A, A × r limited to 1 ± `clip`) - `entropy` × the policy's entropy.

    A is divided by its standard deviation, or by `fading` times the last round's divisor if that is greater.
    """

    pace = 4.0

    def __init__(
        self,
        hidden: int | Sequence[int] = (64, 64),
        *,
        activation: str = "relu",
        step: Schedule = DEFAULT_STEP,
        entropy: Schedule = DEFAULT_ENTROPY,
        trace: float = 0.5,
        clip: float = 0.2,
        epochs: int = 5,
        batches: int = 2,
        fading: float = 0.97,
        every: int | None = None,
        memory: int | None = None,
        device: Any = "cpu",
    ) -> None:
        super().__init__(hidden, activation, step, every, memory, device)
        self.entropy_schedule, self.entropy = entropy, value_at(entropy, 0.0, "entropy")
        self.trace, self.clip = share("trace", trace, may_be_zero=True), share("clip", clip)
        self.epochs, self.batches = check_count("epochs", epochs), check_count("batches", batches)
        self.fading = share("fading", fading, may_be_zero=True)
        self.sampler, self.scale = Boltzmann(1.0), 0.0

    @property
    def compilable(self) -> bool:
        """A subclass is someone's own code, so it is called in Python unless it says otherwise."""
        return type(self) is PPO

    def build(self, sizes: list[int], space: Space, rng: np.random.Generator) -> None:
        self.net = Perceptron(sizes, self.activation, self.device, rng)
        seen = sizes[0] if space.actions else 3 * sizes[0] + 1
        self.critic = Values([seen, *self.hidden, 1], self.activation, self.device, rng)

    def start_from(self, simulator: Any, policies: Mapping[str, Any], agent: str) -> None:
        """Teach a new actor the actions which the agent's policy takes."""
        if self.space is not None or not (sample := sample_for(simulator, policies, agent)).states:
            return
        self.start(sample.space, np.random.default_rng(abs(simulator.seed)))
        net, rows, masks = self.net, sample.rows, np.concatenate(sample.masks)
        counts = np.array([1 if sample.space.actions else len(state) for state in sample.states])
        self.inputs.scaler.observe(rows)
        states, taken = (
            States(rows, masks.reshape(len(rows), -1), counts),
            net.tensor(np.array(sample.numbers)[:, None]),
        )
        with learning_mode():
            for _ in range(IMITATING_STEPS):
                logs = net.by_action(net(net.tensor(self.inputs(rows))), states).neg().log_softmax(dim=1)
                net.descend(-logs.gather(1, taken).mean(), self.step)
        self._publish()

    def begin_episode(self, progress: float) -> None:
        super().begin_episode(progress)
        self.entropy = value_at(self.entropy_schedule, progress, "entropy")
        self.open: dict[int, Decision] = {}  # by agent
        self.unclaimed: list[Decision] = []  # `explore` is not told whose decision it makes

    def explore(self, state: Any, allowed: np.ndarray, rng: np.random.Generator) -> int:
        scores = self.q.values(state)
        action, odds = self.sampler.pick(scores, allowed, rng), 0.0
        for other in range(len(allowed)):
            if allowed[other]:
                odds += math.exp(scores[action] - scores[other])
        self.unclaimed.append(Decision(state, allowed, action, 1 / odds))
        return action

    def learn(self, transition: Transition) -> None:
        following = None if transition.ended or not self.unclaimed else self.unclaimed.pop()
        decision = self.open.pop(transition.agent) if transition.agent in self.open else self._claim(transition)
        if following is not None:
            following.previous = self.memory.added
            self.open[transition.agent] = following
        self.memory.add(transition)
        self.memory.annotate(decision.allowed, decision.probability, decision.previous)
        self.improve_if_due()

    def _claim(self, transition: Transition) -> Decision:
        """An agent's first decision closed no transition, so it is known only by its state and action."""
        for place in range(len(self.unclaimed)):
            decision = self.unclaimed[place]
            if decision.action == transition.action and _same(decision.state, transition.state):
                return self.unclaimed.pop(place)
        raise InputError("PPO can learn only from the actions that its own explore has picked")

    def improve(self, fresh: np.ndarray, oldest: int, rng: np.random.Generator) -> None:
        torch, memory, critic, slots = import_torch(), self.memory, self.critic, fresh % self.memory.slots
        seen = self._critic_inputs(memory.states(slots))
        with torch.no_grad():
            values = critic.costs(critic(seen)[:, 0])
            onward = critic.costs(critic(self._critic_inputs(memory.next_states(slots)))[:, 0])
        errors = memory.cost[slots] + memory.discount[slots] * onward - values
        excess = traced(errors, self.trace * memory.discount[slots], memory.previous[slots] - fresh[0])
        critic.adapt(values + excess, RESCALING_RATE)
        targets = critic.outputs(values + excess)
        # The floors keep rounding errors, and the critic's errors between rare costs, from passing for advantages.
        self.scale = max(float(excess.std()), LEAST_EXCESS * critic.spread, self.fading * self.scale)
        excess = (excess - excess.mean()) / (self.scale or 1.0)
        for _ in range(self.epochs):
            for batch in np.array_split(rng.permutation(len(slots)), min(self.batches, len(slots))):
                picked = critic.tensor(batch)
                critic.descend(torch.nn.functional.mse_loss(critic(seen[picked])[:, 0], targets[picked]), self.step)
                self.net.descend(self.actor_loss(slots[batch], excess[batch]), self.step)

    def actor_loss(self, slots: np.ndarray, excess: np.ndarray) -> Tensor:
        net, memory, states = self.net, self.memory, self.memory.states(slots)
        logs = net.by_action(net(net.tensor(self.inputs(states.rows))), states).neg().log_softmax(dim=1)
        probabilities = logs.exp()
        taken = probabilities.gather(1, net.tensor(memory.action[slots, None]))[:, 0]
        ratio, weight = taken / net.tensor(memory.probability[slots]), net.tensor(excess)
        clipped = (ratio * weight).maximum(ratio.clamp(1 - self.clip, 1 + self.clip) * weight)
        # The floor keeps 0 × log 0, for an action that is not allowed, from being NaN.
        return (clipped.sum() + self.entropy * (probabilities * logs.clamp(min=-100)).sum()) / len(slots)

    def _critic_inputs(self, states: States) -> Tensor:
        """Of candidates, the critic sees each feature's mean, least and greatest value, and how many there are."""
        inputs = self.inputs(states.rows)
        if not self.memory.one_row_each:
            starts, counts = np.cumsum(states.counts) - states.counts, states.counts[:, None]
            total, least, greatest = (way.reduceat(inputs, starts) for way in (np.add, np.minimum, np.maximum))
            inputs = np.hstack([total / counts, least, greatest, np.log(counts)])
        return self.critic.tensor(inputs)

    def parts(self) -> dict[str, Any]:
        return super().parts() | {"critic": self.critic}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"scale": self.scale}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.scale = float(state.get("scale", 0.0))

    def __repr__(self) -> str:
        own = {"entropy": self.entropy_schedule, "trace": self.trace, "clip": self.clip, "epochs": self.epochs}
        return self._described(**own, batches=self.batches, **unless_off(fading=self.fading))

    def _take_earlier_defaults(self, checkpoints_learner: str) -> None:
        """A training that began under version 0.1 goes on as it began."""
        if "fading=" in checkpoints_learner or self.fading != (today := PPO()).fading:
            return
        self.fading = 0.0
        for name, earlier in {"entropy_schedule": Straight(0.03, 0.005), "trace": 0.8, "epochs": 3}.items():
            shown = f"{name.removesuffix('_schedule')}={earlier!r}"
            if getattr(self, name) == getattr(today, name) and shown in checkpoints_learner:
                setattr(self, name, earlier)


def traced(errors: np.ndarray, decays: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """A(t) = error(t) + decay(t) A(the agent's next transition). `previous` links them, or is negative."""
    totals, decay, before = errors.tolist(), decays.tolist(), previous.tolist()
    for t in reversed(range(len(totals))):
        if before[t] >= 0:
            totals[before[t]] += decay[before[t]] * totals[t]
    return np.array(totals)


def _same(state: Any, other: Any) -> bool:
    if isinstance(state, tuple):
        return bool(state == other)
    return len(state) == len(other) and bool((state == other).all())
