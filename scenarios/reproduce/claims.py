"""What Jain's paper claims or proposes with no table. The problems are generated, so these need no files."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sim
from scenarios import ants, routes, tetris
from scenarios.reproduce.tables import Figure, PaperTable, Settings
from scenarios.tetris.plans import METHODS

RUNS, QUICK_RUNS = 15, 3
MOMENTS, SEARCHES = (50, 200, 1000), 2500  # iterations; and local searches
GAMES, QUICK_GAMES, QUICK_SHARE = 500, 20, 0.1  # the last is of the usual pieces of a training
PUBLISHED_LINES = {"dt10": 5000, "dt20": 4300, "bcts": 3800}


def improved_max_min(settings: Settings) -> PaperTable:
    found = defaultdict(list)
    for seed, problem, best in _problems(settings, 100):
        for row, colony in ("MAX-MIN", "mmas"), ("improved MAX-MIN", "immas"):
            history = _solve(problem, colony, iterations=MOMENTS[-1], seed=seed).history
            for moment in MOMENTS:
                length = history["length"][history["iteration"] <= moment].min()
                found[row, f"% above after {moment:,} iterations"].append(100 * (length / best - 1))
    note = (
        "The paper says that improved MAX-MIN converges sooner, to slightly longer tours. These have 100 cities and no "
        "local search, and are measured from the default solver's tour."
    )
    return PaperTable("Jain, section 9.12: improved MAX-MIN", note, _means(found))


def local_search(settings: Settings) -> PaperTable:
    found = defaultdict(list)
    # An iteration of a colony has 25 searches, and one of iterated local search has a tenth as many as the cities.
    rows = [("MAX-MIN", "mmas", 25), ("improved MAX-MIN", "immas", 25), ("iterated local search", "ils", 50)]
    for seed, problem, best in _problems(settings, 500):
        for row, colony, searches in rows:
            tour = _solve(problem, colony, local_search="3opt", iterations=SEARCHES // searches, seed=seed)
            found[row, "% above the best"].append(100 * (tour.length / best - 1))
            found[row, "seconds"].append(tour.seconds)
    note = (
        "The paper says that MAX-MIN is about as good as iterated local search, and takes much longer. Each made "
        f"{SEARCHES:,} searches by 3-opt on 500 cities, and is measured from the default solver's tour."
    )
    return PaperTable("Jain, section 9.11 and chapter 10: iterated local search", note, _means(found))


def bridges(settings: Settings) -> PaperTable:
    found, trials = {}, 20 if settings.quick else 200
    for row, ratio in ("equal bridges", 1), ("one twice as long", 2):
        shares = ants.two_bridges(ratio, trials=trials, seed=settings.seed).groupby("trial")["short"].last()
        found[row, "% of trials won by the first"] = 100.0 * (shares > 0.5)
        found[row, "% of the traffic on the winner"] = 100 * (0.5 + (shares - 0.5).abs())
    note = f"The paper says that the ants settle on one bridge, the shorter if there is one. These are {trials} trials."
    return PaperTable("Jain, section 9.2: two bridges", note, _means(found))


def tetris_players(settings: Settings) -> PaperTable:
    games, figures = QUICK_GAMES if settings.quick else GAMES, []

    def add(row: str, game: tetris.Tetris, policy: Any, published: float = math.nan) -> None:
        played = tetris.play(game, policy, games, seed=settings.seed, workers=settings.workers)
        if played.figures()["interrupted"]:
            raise KeyboardInterrupt
        figures.append(Figure(row, "lines", published, math.nan, *sim.mean_interval(played.lines)))

    for row, method, height in ("TD(λ)", "td", 10), ("λ-policy iteration, on 10x20", "lambda", 20):
        usual = METHODS[method]
        game, pieces = tetris.Tetris(10, height, usual.features), usual.pieces * (QUICK_SHARE if settings.quick else 1)
        add(row, game, tetris.train(game, method, int(pieces), seed=settings.seed).policy)
    for name, published in PUBLISHED_LINES.items():
        game, policy = tetris.resolve(name)
        add(name, game, policy, published)
    note = (
        f"Mean lines in {games} games, on 10x10 unless stated. The paper proposes the first two methods, and gives no "
        "score. The other rows play the weights that later papers published, beside their scores."
    )
    return PaperTable("Jain, chapter 11: Tetris", note, figures)


def route_finders(settings: Settings) -> PaperTable:
    found = defaultdict(list)
    for seed in _seeds(settings):
        network = routes.generate("obstacles", 300, seed)
        for colony in "as", "acs", "antq", "mmas", "immas", "scouts":
            route = _whole(routes.solve(network, colony=colony, seed=seed))
            found[colony, "% above Dijkstra"].append(route.percent_over)
            found[colony, "thousands of steps"].append(route.steps / 1000)
    note = "The paper proposes ants for routes round obstacles, and gives no result. These networks have 300 nodes."
    return PaperTable("Jain, chapter 11: routes", note, _means(found))


CLAIMS = {
    "9.12": improved_max_min,
    "ils": local_search,
    "bridges": bridges,
    "tetris": tetris_players,
    "routes": route_finders,
}


def _seeds(settings: Settings) -> range:
    runs = QUICK_RUNS if settings.quick else RUNS
    return range(settings.seed * runs, (settings.seed + 1) * runs)


def _problems(settings: Settings, cities: int) -> Iterator[tuple[int, ants.Problem, float]]:
    for seed in _seeds(settings):
        problem = ants.generate("uniform", cities, seed)
        yield seed, problem, _solve(problem, "focused", iterations=40, workers=1).length


def _solve(problem: ants.Problem, colony: str, **settings: Any) -> ants.Solution:
    return _whole(ants.solve(problem, colony, **settings))


def _whole(result: Any) -> Any:
    """Ctrl-C gives the best so far, which must not enter a table."""
    if result.stopped == "interrupted":
        raise KeyboardInterrupt
    return result


def _means(found: dict[tuple[str, str], Any]) -> list[Figure]:
    return [Figure(*key, math.nan, math.nan, *sim.mean_interval(values)) for key, values in found.items()]
