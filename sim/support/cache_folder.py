"""Where machine code is kept. It is the user's own folder, so that an install can be read-only."""

import os


def cache_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("SOJOURN_CACHE") or os.path.join(home, "sojourn")
