"""The game that TD practises: one that costs more as the stack rises."""

from dataclasses import dataclass

from simpy.events import ProcessGenerator

import sim
from scenarios.tetris.model import Game, Tetris
from scenarios.tetris.pieces import PIECES
from scenarios.tetris.rules import mean_height


@dataclass(frozen=True)
class Stacking:
    """One game after another. Each piece costs the mean height that it leaves, and a lost game costs `loss`.

    Losses alone are too rare to learn from by small steps. `loss` must outweigh the discounted cost of playing on, or
    the player learns to lose at once.
    """

    tetris: Tetris
    loss: float = 150.0

    def __call__(self, env: sim.Environment) -> None:
        env.process(_stack(env, Game(env, self.tetris), self.loss))


def _stack(env: sim.Environment, game: Game, loss: float) -> ProcessGenerator:
    stream = env.stream("pieces")
    while True:
        if game.receive(int(stream.integers(PIECES))):
            env.cost.charge(mean_height(game.board))
        else:
            env.cost.charge(loss)
            game.start_from(game.empty)
        yield env.timeout(1.0)
