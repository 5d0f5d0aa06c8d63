"""The distance from one city to another, in every metric."""

import math
from typing import NamedTuple

import numpy as np

from learners.colonies.kernels import Index, inlined, kernel, signed

PLANE, ROUNDED, MATRIX, CEILING, ATT, MANHATTAN, MAXIMUM, GEO, GEOM, GLOBE, GRAPH, UNUSUAL = range(12)
ON_A_SPHERE = GEO, GEOM, GLOBE
NO_CITY = -1
EARTH_KM, TSPLIB_EARTH_KM = 6371.0088, 6378.388


class Distances(NamedTuple):
    metric: int
    shortcut: int  # the metric, or UNUSUAL if it has any exception
    points: np.ndarray  # three columns; on a sphere, latitude and longitude in radians
    matrix: np.ndarray
    listed: np.ndarray  # sorted `edge_keys`: the edges of a GRAPH, or else the forbidden ones
    penalty: float  # the length of a forbidden edge: more than any tour without one
    depot: int  # the city, at no distance from any other, that turns an open path into a tour


def measure(distances: Distances, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """The distance from each of `tails` to each of `heads`, which are broadcast together."""
    tails, heads = (np.array(ends, np.int64, order="C") for ends in np.broadcast_arrays(tails, heads))
    lengths = np.empty(tails.shape)
    _measure(distances, tails.reshape(-1), heads.reshape(-1), lengths.reshape(-1))
    return lengths


@kernel
def _measure(distances: Distances, tails: np.ndarray, heads: np.ndarray, lengths: np.ndarray) -> None:
    for edge in range(len(tails)):
        lengths[edge] = distance(distances, tails[edge], heads[edge])


@kernel
def tour_length(distances: Distances, order: np.ndarray) -> float:
    length = 0.0
    for place in range(len(order)):
        length += distance(distances, signed(order[place - 1]), signed(order[place]))
    return length


@inlined
def distance(distances: Distances, a: int, b: int) -> float:
    if distances.shortcut == MATRIX:
        return distances.matrix[Index(a), Index(b)]
    if distances.shortcut > MATRIX:
        return _any_distance(distances, a, b)
    points = distances.points
    dx, dy = points[Index(a), 0] - points[Index(b), 0], points[Index(a), 1] - points[Index(b), 1]
    length = math.sqrt(dx * dx + dy * dy)
    return np.floor(length + 0.5) if distances.shortcut == ROUNDED else length


@kernel
def _any_distance(distances: Distances, a: int, b: int) -> float:
    metric, points, listed = distances.metric, distances.points, distances.listed
    if a == b or a == distances.depot or b == distances.depot:
        return 0.0
    key, low, high = a << 32 | b, signed(0), len(listed)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if listed[middle] < key else (low, middle)
    if (low < len(listed) and listed[low] == key) != (metric == GRAPH):
        return distances.penalty
    if metric == GRAPH:
        return 1.0
    dx, dy, dz = abs(points[a, 0] - points[b, 0]), abs(points[a, 1] - points[b, 1]), abs(points[a, 2] - points[b, 2])
    if metric == GEO:
        across, apart, together = math.cos(dy), math.cos(dx), math.cos(points[a, 0] + points[b, 0])
        angle = math.acos(min(0.5 * ((1 + across) * apart - (1 - across) * together), 1.0))
        return np.floor(TSPLIB_EARTH_KM * angle + 1)
    if metric == GEOM:  # in metres, and by the arctangent, which is as exact at the antipodes as nearby
        own, other = points[min(a, b), 0], points[max(a, b), 0]
        east = math.cos(other) * math.sin(dy)
        north = math.sin(other - own) + 2 * math.sin(own) * math.cos(other) * math.sin(dy / 2) ** 2
        along = math.sin(own) * math.sin(other) + math.cos(own) * math.cos(other) * math.cos(dy)
        return np.floor(1000 * TSPLIB_EARTH_KM * math.atan2(math.sqrt(east * east + north * north), along) + 1)
    if metric == GLOBE:
        up, across = math.sin(dx / 2), math.sin(dy / 2)
        haversine = up * up + math.cos(points[a, 0]) * math.cos(points[b, 0]) * across * across
        return 2 * EARTH_KM * math.asin(math.sqrt(min(haversine, 1.0)))
    squared = dx * dx + dy * dy + dz * dz
    if metric == PLANE:
        return math.sqrt(squared)
    if metric == CEILING or metric == ATT:  # noqa: SIM109
        return np.ceil(math.sqrt(squared / 10 if metric == ATT else squared))
    length = dx + dy + dz if metric == MANHATTAN else max(dx, dy, dz) if metric == MAXIMUM else math.sqrt(squared)
    return np.floor(length + 0.5)
