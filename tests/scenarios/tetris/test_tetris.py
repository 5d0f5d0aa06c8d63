import json
import math
import re
import signal

import numpy as np
import pytest

import analysis
import learners
import sim
from scenarios.tetris import Ladder, Tetris, controllers, playing, report, training


def test_dt10_scores_as_published_and_the_ladder_agrees():
    tetris, policy = controllers.resolve("DT-10")
    games = playing.play(tetris, policy, 30)
    score = sim.mean_interval(games.lines, level=0.99)
    assert abs(score.mean - 5000) < score.half_width < 3500
    left = 4 * games.pieces - 10 * games.lines
    assert ((left > 20) & (left < 100)).all() and not games.capped.any()

    runs = sim.run(Ladder(tetris, 20_000), policy, until=math.inf, replications=8, engine="compiled")
    assert 0.4 / np.exp(runs.columns["log_risk"]).mean() == pytest.approx(5000, rel=0.25)


def test_engines_agree():
    """Logging is compiled in, so each model has the `log` that it had in the test above."""
    _, policy = controllers.resolve("dt10")
    tetris = Tetris(6, 6, restart=True)
    simpy, compiled = (sim.run(tetris, policy, until=300, engine=name, log=False) for name in ("simpy", "compiled"))
    assert simpy.summary.equals(compiled.summary) and compiled.summary.losses[0] > 1

    runs = sim.check(Ladder(Tetris(6, 8, trace=True), 400), policy, until=math.inf)
    assert runs.summary.losses[0] == (runs.events.event == "lose").sum() > 0
    assert runs.summary.lines[0] == runs.events.value.sum()


def test_capped_games_are_marked_everywhere(sojourn, browse):
    command = "tetris play --board 8X7 --games 12 --max-lines 40 --engine simpy"
    figures = json.loads(sojourn(f"{command} --json --out capped"))
    games = sim.read_folder("capped").frame("games")
    assert (games.capped == (games.lines >= 40)).all() and games.lines.max() < 44
    assert figures["capped"] and 0 < figures["capped_games"] == games.capped.sum() < 12
    assert (figures["mean_lines"], figures["pieces"]) == (games.lines.mean(), games.pieces.sum())
    assert "holds a saved run" in sojourn("tetris train --out capped", fails=True)
    assert "at least" in (table := sojourn(command)) and "capped at 40 lines" in table

    score, _, histogram, replay, _ = report.views(sim.read_folder("capped"))
    assert "capped" in score.note and "capped" in histogram.content.get_legend().get_texts()[1].get_text()
    assert replay.content.data["ending"] == ("Capped, not lost" if games.capped[0] else "Lost")
    frames = replay.content.data["frames"]
    cells = [sum(cell != "." for row in frame["rows"] for cell in row) for frame in frames]
    assert cells == [4 * number - 8 * frame["lines"] for number, frame in enumerate(frames)]
    assert frames[-1]["lines"] == games.lines[0]

    analysis.write_page("page.html", "Tetris", [replay])
    page, pictures = browse("page.html"), set()
    for time in 0, 0.7, len(frames) - 1:
        page.set("input", time)
        pictures.add(page.value("one('canvas').toDataURL()"))
    assert len(pictures) == 3


def test_the_last_pieces_of_a_long_game_are_its_last(sojourn, monkeypatch):
    def ending(name):
        sojourn(f"tetris play --board 10x20 --games 1 --max-lines 260 --engine simpy --out {name}")
        frames = report.views(sim.read_folder(name))[4].content.data["frames"]
        return [(frame["lines"], [re.sub("[^.]", "#", row) for row in frame["rows"]]) for frame in frames]

    whole = ending("whole")
    monkeypatch.setattr(playing, "MOST_TRACED", 600)
    assert ending("ends") == whole and whole[-1][0] >= 260
    assert (sim.read_folder("ends").frame("events").event == "place").sum() == 600


def test_ctrl_c_keeps_the_games_so_far():
    def press(so_far):
        signal.raise_signal(signal.SIGINT)

    games = playing.play(*controllers.resolve("dt20", 20, 12), 5, watch=press)
    assert games.capped.tolist() == [True] and games.interrupted and games.lines[0] > 100
    assert games.figures()["lines_per_loss"] is None


def test_training_goes_on_after_ctrl_c_and_its_folder_plays(sojourn, tmp_path, monkeypatch):
    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: True)

    def press(done, total):
        if done > 300:
            raise KeyboardInterrupt

    tetris, out = Tetris(6, 7), tmp_path / "runs" / "tetris-6x7-ce-0"
    with pytest.raises(sim.Interrupted):
        training.train(tetris, "ce", 15_000, engine="simpy", out=out, progress=press)
    assert controllers.resolve(out)[0].features == "nine"
    assert "stopped early" in report.views(sim.read_folder(out))[1].note
    monkeypatch.setattr("sim.running.training.checkpoint.Checkpoint.is_due", lambda self: False)

    command = "tetris train --board 6x7 --learner ce --features nine --engine simpy"
    trained = json.loads(sojourn(f"{command} --pieces 15000 --games 20 --workers 1 --json"))
    assert trained["mean_lines"] > 8 and not trained["capped"]  # random weights clear next to none
    played = json.loads(sojourn(f"tetris play --weights {out} --games 20 --json"))
    assert (played["board"], played["pieces"]) == ("6x7", trained["pieces"])
    assert "another place" in sojourn(f"{command} --pieces 9000", fails=True)
    assert "holds a saved training" in sojourn(f"tetris play --board 20x20 --out {out}", fails=True)  # and at once


def test_lambda_policy_iteration_learns_to_clear_lines(tmp_path, sojourn):
    trained = training.train(Tetris(6, 10, "bertsekas"), "lambda", 4000, engine="simpy", out=tmp_path / "own")
    assert trained.curve.lines_per_loss[0] < 2 and trained.curve.lines_per_loss[-10:].median() > 8
    assert "needs the width" in sojourn("tetris play --weights own --board 7x10", fails=True)


def test_td_learns_to_clear_lines():
    curve = training.train(Tetris(6, 8), "td", 2000, engine="simpy").curve
    assert curve.lines[-5:].sum() > 10 * curve.losses[-5:].sum()  # weights of zero clear next to none


@pytest.mark.parametrize("method", ["cma", "asa"])
def test_the_other_methods_change_the_weights(method):
    tetris = Tetris(6, 6)
    trained = training.train(tetris, method, 1000, engine="simpy")
    assert 300 < trained.curve.time.sum() < 1150
    assert any(controllers.weights_of(tetris, trained.policy).values())


def test_bad_input(sojourn):
    learners.greedy_policy(learners.Linear(), [1, 2], sim.Space(features=1)).save("other.npz")
    for command, message in [
        ("play --board 10", "a width and a height"),
        ("play --board 1x10", "width must be"),
        ("train --board 10x57", "up to 100 wide and 56 high"),
        ("play --board 101x10", "up to 100 wide"),
        ("play --weights dt30", "neither a folder"),
        ("play --weights other.npz", "another scenario"),
        ("play --weights .", "no such policy file"),
        ("play --max-lines 0", "--max-lines"),
    ]:
        assert message in sojourn(f"tetris {command}", fails=True)
