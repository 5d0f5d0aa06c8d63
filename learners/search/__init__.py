"""Search without gradients: for the minimum of a function, or for the parameters of a policy."""

from learners.search.annealing import Annealing
from learners.search.cma_es import CMAES
from learners.search.cross_entropy import CrossEntropy
from learners.search.minimizing import minimize
from learners.search.optimiser import Optimiser
from learners.search.policy_search import PolicySearch

__all__ = ["CMAES", "Annealing", "CrossEntropy", "Optimiser", "PolicySearch", "minimize"]
