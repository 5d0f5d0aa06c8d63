"""Learners, and the parts that they are made of. None of them knows any scenario."""

from learners.approximators.approximator import Approximator
from learners.approximators.bases import GaussianBases, Tiles
from learners.approximators.linear import Linear
from learners.approximators.network import Network
from learners.approximators.table import Table
from learners.automatic.auto import Auto, EstimatedModel, Evolution, Rollouts
from learners.colonies import AntColony, AntColonySystem, AntQ, AntSystem, Colony, ImprovedMaxMin, MaxMin
from learners.deep import DQN, PPO
from learners.exploration import Boltzmann, EpsilonGreedy
from learners.greedy import greedy_policy, load
from learners.methods.actor_critic import ActorCritic
from learners.methods.bandit import Bandit
from learners.methods.fitting import fit
from learners.methods.lambda_policy_iteration import LambdaPolicyIteration
from learners.methods.lspi import LSPI
from learners.methods.monte_carlo import MonteCarloControl, MonteCarloEvaluation
from learners.methods.n_step import NStepTD
from learners.methods.natural_actor_critic import NaturalActorCritic
from learners.methods.q_learning import QLearning
from learners.methods.sarsa import Sarsa
from learners.methods.td import TD
from learners.rules.bilinear import BilinearRule
from learners.schedules import Geometric, Straight, Then
from learners.search import CMAES, Annealing, CrossEntropy, PolicySearch, minimize

__all__ = [
    "CMAES",
    "DQN",
    "LSPI",
    "PPO",
    "TD",
    "ActorCritic",
    "Annealing",
    "AntColony",
    "AntColonySystem",
    "AntQ",
    "AntSystem",
    "Approximator",
    "Auto",
    "Bandit",
    "BilinearRule",
    "Boltzmann",
    "Colony",
    "CrossEntropy",
    "EpsilonGreedy",
    "EstimatedModel",
    "Evolution",
    "GaussianBases",
    "Geometric",
    "ImprovedMaxMin",
    "LambdaPolicyIteration",
    "Linear",
    "MaxMin",
    "MonteCarloControl",
    "MonteCarloEvaluation",
    "NStepTD",
    "NaturalActorCritic",
    "Network",
    "PolicySearch",
    "QLearning",
    "Rollouts",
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
