"""The names that trails had before they moved to `learners.colonies.trails`."""

from learners.colonies.edges import twins_of
from learners.colonies.trails import NO_EDGE, Manner, Trails, choose, cross, deposit, new_trails, rescale

__all__ = ["NO_EDGE", "Manner", "Trails", "choose", "cross", "deposit", "new_trails", "rescale", "twins_of"]
