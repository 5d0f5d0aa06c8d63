"""Four standard problems of operations research, each with its exact optimum and its usual heuristic."""

from scenarios.operations.criss_cross import CrissCross
from scenarios.operations.lost_sales import LostSales
from scenarios.operations.n_model import NModel
from scenarios.operations.pricing import Pricing

__all__ = ["CrissCross", "LostSales", "NModel", "Pricing"]
