"""Run folders: frames as Parquet, beside a JSON description of how to repeat the run."""

from __future__ import annotations

import contextlib
import importlib.metadata
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

FOLDER_VERSION = 1


def save_folder(folder: str | os.PathLike[str], kind: str, description: dict[str, Any], **frames: pd.DataFrame) -> None:
    """Write `NAME.parquet` for each frame, and last `KIND.json`, so that its presence means that all are complete."""
    described = Path(folder, f"{kind}.json")
    versions = {package: importlib.metadata.version(package) for package in ("sojourn", "simpy", "numpy", "numba")}
    content = {"format": f"sojourn {kind}", "version": FOLDER_VERSION, **description, "versions": versions}
    text = json.dumps(content, indent=2, default=repr)
    # No file takes its place until all have been written, so a full disk leaves an earlier run whole.
    with contextlib.ExitStack() as files:
        files.enter_context(atomic_write(described)).write(text.encode() + b"\n")
        for name, frame in frames.items():
            frame.to_parquet(files.enter_context(atomic_write(Path(folder, f"{name}.parquet"))), index=False)
