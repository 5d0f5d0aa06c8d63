"""Stand in for a library's function while runs are in progress, in any thread."""

import threading
from collections.abc import Callable
from typing import Any

_lock = threading.Lock()


class Patch:
    """`wrap` makes the `replacement` from the `original`."""

    def __init__(self, owner: Any, name: str, wrap: Callable[[Any], Any]) -> None:
        self.owner, self.name, self.wrap = owner, name, wrap
        self.original = self.replacement = None
        self._users = 0

    def __enter__(self) -> None:
        with _lock:
            if not self._users:
                if vars(self.owner)[self.name] is not self.original:
                    self.original = vars(self.owner)[self.name]
                    self.replacement = self.wrap(self.original)
                setattr(self.owner, self.name, self.replacement)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with _lock:
            self._users -= 1
            if not self._users and vars(self.owner)[self.name] is self.replacement:
                setattr(self.owner, self.name, self.original)
