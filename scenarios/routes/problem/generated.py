"""Seeded networks, so that nothing needs a file. Each suggests a start and a goal, with a route between them."""

import math

import numpy as np
from scipy import sparse, spatial
from scipy.sparse import csgraph

import sim
from scenarios.routes.problem.geometry import in_sight
from scenarios.routes.problem.network import Network, check_size

Roads = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # pairs of nodes, their lengths, and the nodes' points


def generate(kind: str, nodes: int, seed: int = 0) -> Network:
    """A network of about this many nodes, with ids from 0. `KINDS` lists the kinds."""
    if kind not in KINDS:
        raise sim.InputError(f"a generated network is one of {', '.join(KINDS)}, not {kind!r}")
    check_size(sim.check_count("nodes", nodes, least=20))
    random = np.random.default_rng(sim.check_count("seed", seed, least=0))
    walls = _walls(random) if kind == "obstacles" else []
    pairs, lengths, points = _round(walls, nodes, random) if walls else KINDS[kind](nodes, random)
    nodes = nodes if points is None else len(points)
    network = Network.from_arrays(range(nodes), pairs[:, 0], pairs[:, 1], lengths, one_way=kind == "one-way")
    network.points, network.obstacles = points, walls
    links = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (nodes, nodes))
    parts = csgraph.connected_components(links, directed=network.one_way, connection="strong")[1]
    joined = np.flatnonzero(parts == np.bincount(parts).argmax())
    across = random.random(len(joined)) if points is None else points[joined].sum(axis=1)
    network.start, network.goal = int(joined[across.argmin()]), int(joined[across.argmax()])
    return network


def _near(points: np.ndarray, neighbours: int = 5) -> Roads:
    lengths, others = spatial.KDTree(points).query(points, range(2, neighbours + 2))
    return np.c_[np.repeat(np.arange(len(points)), neighbours), others.ravel()], lengths.ravel(), points


def _walls(random: np.random.Generator) -> list[np.ndarray]:
    walls = []
    for _ in range(8):
        angle, size = random.uniform(0, math.pi), np.array([random.uniform(10, 22), 1.5])
        turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
        walls.append(random.uniform(15, 85, 2) + (size * [[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ turn)
    return walls


def _round(walls: list[np.ndarray], nodes: int, random: np.random.Generator) -> Roads:
    points = random.uniform(0, 100, (nodes, 2))
    pairs, lengths, _ = _near(points, 6)
    clear = in_sight(points[pairs[:, 0]], points[pairs[:, 1]], walls)
    return pairs[clear], lengths[clear], points


def _geometric(nodes: int, random: np.random.Generator) -> Roads:
    return _near(random.uniform(0, 100, (nodes, 2)))


def _thin(nodes: int, random: np.random.Generator) -> Roads:
    return _near(np.c_[np.arange(nodes) / 3 + random.random(nodes), random.uniform(0, 3, nodes)], 6)


def _lattice(nodes: int) -> tuple[np.ndarray, np.ndarray]:
    cells = np.arange(math.isqrt(nodes) ** 2).reshape(math.isqrt(nodes), -1)
    pairs = np.r_[np.c_[cells[:, :-1].ravel(), cells[:, 1:].ravel()], np.c_[cells[:-1].ravel(), cells[1:].ravel()]]
    return pairs, np.argwhere(cells >= 0).astype(float)


def _grid(nodes: int, random: np.random.Generator) -> Roads:
    pairs, points = _lattice(nodes)
    pairs = pairs[random.random(len(pairs)) < 0.7]
    return pairs, np.ones(len(pairs)), points


def _maze(nodes: int, random: np.random.Generator) -> Roads:
    """A tree, and a few more doors so that there is a choice."""
    pairs, points = _lattice(nodes)
    links = sparse.csr_matrix((1 + random.random(len(pairs)), tuple(pairs.T)), (len(points), len(points)))
    tree = np.transpose(csgraph.minimum_spanning_tree(links).nonzero())
    pairs = np.r_[tree, pairs[random.random(len(pairs)) < 0.03]]
    return pairs, np.ones(len(pairs)), points


def _sparse(nodes: int, random: np.random.Generator) -> Roads:
    return random.integers(nodes, size=(2 * nodes, 2)), random.lognormal(0, 1.5, 2 * nodes), None


def _hubs(nodes: int, random: np.random.Generator) -> Roads:
    hubs = (nodes * random.random(3 * nodes) ** 2.5).astype(int)
    return np.c_[np.tile(np.arange(nodes), 3), hubs], random.uniform(1, 100, 3 * nodes), None


def _untidy(nodes: int, random: np.random.Generator) -> Roads:
    """Zero lengths, parallel roads and self-loops."""
    pairs, points = _lattice(nodes)
    pairs = np.r_[pairs, pairs[::3, ::-1], pairs[::7, [0, 0]]]
    return pairs, random.integers(0, 10, len(pairs)).astype(float), points


KINDS = {
    "obstacles": _geometric,
    "geometric": _geometric,
    "grid": _grid,
    "maze": _maze,
    "sparse": _sparse,
    "hubs": _hubs,
    "thin": _thin,
    "one-way": _geometric,
    "untidy": _untidy,
}
