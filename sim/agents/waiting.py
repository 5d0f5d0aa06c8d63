"""How a model that is being stepped from outside shows its state, and waits for its next action."""

import sys
from typing import Any

import numpy as np


def wait_for_action() -> None:
    """Compiled code has a quicker way of its own."""
    sys.modules["greenlet"].getcurrent().wait()


def copy_start(target: np.ndarray, values: Any) -> None:
    """Compiled code makes no arrays on the way."""
    target[: len(values)] = values
