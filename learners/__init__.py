"""Learners, and the parts that they are made of. None of them knows any scenario."""

from learners.approximator import Approximator
from learners.bases import GaussianBases, Tiles
from learners.exploration import Boltzmann, EpsilonGreedy
from learners.linear import Linear
from learners.loading import load
from learners.network import Network
from learners.q_learning import QLearning
from learners.schedules import Geometric, Straight, Then
from learners.table import Table

__all__ = [
    "Approximator",
    "Boltzmann",
    "EpsilonGreedy",
    "GaussianBases",
    "Geometric",
    "Linear",
    "Network",
    "QLearning",
    "Straight",
    "Table",
    "Then",
    "Tiles",
    "load",
]  # fmt: skip
