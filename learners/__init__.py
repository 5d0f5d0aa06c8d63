"""Learners, and the parts that they are made of. None of them knows any scenario."""

from learners.actor_critic import ActorCritic
from learners.approximator import Approximator
from learners.bandit import Bandit
from learners.bases import GaussianBases, Tiles
from learners.deep import DQN, PPO
from learners.exploration import Boltzmann, EpsilonGreedy
from learners.fitting import fit
from learners.greedy import greedy_policy
from learners.lambda_policy_iteration import LambdaPolicyIteration
from learners.linear import Linear
from learners.loading import load
from learners.monte_carlo import MonteCarloControl, MonteCarloEvaluation
from learners.n_step import NStepTD
from learners.network import Network
from learners.q_learning import QLearning
from learners.sarsa import Sarsa
from learners.schedules import Geometric, Straight, Then
from learners.search import CMAES, Annealing, CrossEntropy, PolicySearch, minimize
from learners.table import Table
from learners.td import TD

__all__ = [
    "CMAES",
    "DQN",
    "PPO",
    "TD",
    "ActorCritic",
    "Annealing",
    "Approximator",
    "Bandit",
    "Boltzmann",
    "CrossEntropy",
    "EpsilonGreedy",
    "GaussianBases",
    "Geometric",
    "LambdaPolicyIteration",
    "Linear",
    "MonteCarloControl",
    "MonteCarloEvaluation",
    "NStepTD",
    "Network",
    "PolicySearch",
    "QLearning",
    "Sarsa",
    "Straight",
    "Table",
    "Then",
    "Tiles",
    "fit",
    "greedy_policy",
    "load",
    "minimize",
]  # fmt: skip
