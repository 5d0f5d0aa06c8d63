"""The five rules of Jain's chapter 9. Below, rho is the `evaporation`, and L is a path's length."""

from learners.colonies.colony import Colony
from learners.colonies.trails import Manner

ANT_Q_REWARD = 10.0  # W, as Gambardella and Dorigo set it


class AntSystem(Colony):
    """τ ← (1 − rho) τ + Σ 1 / L, over every ant that used the edge (9.3, 9.4)."""

    ants, beta, evaporation = 25, 3.0, 0.5

    def first_level(self, length: float) -> float:
        return self.ants / length

    def reinforce(self) -> None:
        self.evaporate()
        for path in self.paths:
            self.deposit(path, 1 / path.length)


class AntColonySystem(Colony):
    """τ ← (1 − rho) τ + rho / L, on the best path alone (9.5). Ants wear a trail toward τ0 as they cross (9.6)."""

    greed, wear, _elitist = 0.9, 0.1, True

    def first_level(self, length: float) -> float:
        return 1 / (self.steps * length)

    def reinforce(self) -> None:
        self.deposit(self.best, self.evaporation / self.best.length, 1 - self.evaporation)


class AntQ(Colony):
    """Q-learning on edges: τ ← (1 − rho) τ + rho (reward + γ max τ ahead).

    Each crossing makes that update with no reward. The iteration's best path then makes it with the reward W / L, when
    its ant has nowhere left to go, and so nothing ahead.
    """

    greed, wear, foresight, _elitist = 0.9, 0.1, 0.3, True

    def first_level(self, length: float) -> float:
        return 1 / length

    def reset(self) -> None:
        super().reset()
        self.manner = Manner(self.greed, self.wear, 0.0, self.foresight)

    def reinforce(self) -> None:
        self.deposit(self.recent, self.evaporation * (ANT_Q_REWARD / self.recent.length), 1 - self.evaporation)


class MaxMin(Colony):
    """τ ← (1 − rho) τ + 1 / L on one path (9.7), held between τmax = 1 / (rho L) and τmax / 2n.

    The path is the iteration's best, or ever more often the best since the trails were last reset.
    """

    ants, _elitist = 25, True

    def share_of_best(self) -> float:
        period = 25 if self.age < 25 else 5 if self.age < 75 else 3 if self.age < 125 else 2 if self.age < 250 else 1
        return 1.0 if self.age % period == 0 else 0.0

    def reinforce(self) -> None:
        highest = 1 / (self.evaporation * self.best.length)
        lowest, share = highest / (2 * self.steps), self.share_of_best()
        self.evaporate(lowest, max((1 - self.evaporation) * highest, lowest))  # that leaves room for the deposit
        if share > 0:
            self.deposit(self.best, share / self.best.length)
        if share < 1:
            self.deposit(self.recent, (1 - share) / self.recent.length)
        if self.idle >= self.patience:
            self.restart()
        self.manner = Manner(self.greed, self.wear, lowest, self.foresight)

    def restart(self) -> None:
        """Put every trail at τmax."""
        self.initial = 1 / (self.evaporation * self.best.length)
        self.reset()


class ImprovedMaxMin(MaxMin):
    """Section 9.12: MAX-MIN with a little greed, wear toward τmin, and a deposit that both best paths share."""

    greed, wear = 0.3, 0.01

    def share_of_best(self) -> float:
        return self.age / (self.age + 50)


RULES = {"as": AntSystem, "acs": AntColonySystem, "antq": AntQ, "mmas": MaxMin, "immas": ImprovedMaxMin}
