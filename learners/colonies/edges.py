"""Lists of a graph's edges, as arrays of tails and of heads."""

import numpy as np

from learners.colonies.trails import NO_EDGE


def edge_keys(tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    return tails.astype(np.int64) << 32 | heads.astype(np.int64)


def distinct_edges(tails: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In order, with no loops."""
    keys = np.sort(edge_keys(tails, heads)[tails != heads])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return keys >> 32, keys & 0xFFFFFFFF


def twins_of(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    """For each edge, the first one that joins the same nodes the other way, or NO_EDGE."""
    keys, wanted = edge_keys(tail, head), edge_keys(head, tail)
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, NO_EDGE)
