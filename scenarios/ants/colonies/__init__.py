"""The colonies: their rules for laying trails, and the ants that follow them."""

from scenarios.ants.colonies.rules import AntColonySystem, AntQ, AntSystem, Colony, ImprovedMaxMin, MaxMin

__all__ = ["AntColonySystem", "AntQ", "AntSystem", "Colony", "ImprovedMaxMin", "MaxMin"]
