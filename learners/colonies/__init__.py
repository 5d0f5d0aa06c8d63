"""Ant colonies: learners that keep a trail on each choice, and strengthen those of good solutions."""

from learners.colonies.ant_colony import AntColony
from learners.colonies.colony import Colony, Path
from learners.colonies.rules import AntColonySystem, AntQ, AntSystem, ImprovedMaxMin, MaxMin

__all__ = ["AntColony", "AntColonySystem", "AntQ", "AntSystem", "Colony", "ImprovedMaxMin", "MaxMin", "Path"]
