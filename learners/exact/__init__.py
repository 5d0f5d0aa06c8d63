"""Dynamic programming on finite models: the exact answers that learners can be held to."""

from learners.exact.from_gymnasium import from_gymnasium
from learners.exact.horizon import Plan, finite_horizon
from learners.exact.model import FiniteModel
from learners.exact.solution import Solution
from learners.exact.solving import METHODS, evaluate, solve

__all__ = ["METHODS", "FiniteModel", "Plan", "Solution", "evaluate", "finite_horizon", "from_gymnasium", "solve"]
