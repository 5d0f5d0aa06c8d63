"""The ants that build tours. Their rules are those of `learners.colonies`."""

from learners.colonies import AntColonySystem, AntQ, AntSystem, Colony, ImprovedMaxMin, MaxMin

__all__ = ["AntColonySystem", "AntQ", "AntSystem", "Colony", "ImprovedMaxMin", "MaxMin"]
