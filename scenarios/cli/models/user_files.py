"""Find a model, a policy or views in the user's own Python file."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import learners
import sim
from sim.support.code.neighbours import import_from


def find(target: str, example: str = "clinic.py:clinic") -> tuple[ModuleType, Any]:
    """The module and the thing that `FILE.py:NAME` stands for."""
    file, _, name = target.rpartition(":")
    if not file or not name.isidentifier():
        raise sim.InputError(f"give a file and a name in it, as in {example}, not '{target}'")
    module = _import(Path(file))
    if not hasattr(module, name):
        raise sim.InputError(f"{file} has nothing called '{name}'")
    return module, getattr(module, name)


def find_policy(module: ModuleType, name: str) -> Any:
    if hasattr(module, name):
        return getattr(module, name)
    if not Path(name).exists():
        raise sim.InputError(f"'{name}' is neither a policy file nor a name in {module.__file__}")
    return learners.load(Path(name, "policy.npz") if Path(name).is_dir() else name)


def _import(path: Path) -> ModuleType:
    """Import it with its neighbours on the path, but not as `__main__`."""
    name = f"{path.stem}_model"
    specification = importlib.util.spec_from_file_location(name, path.resolve())
    if not path.is_file() or specification is None or specification.loader is None:
        raise sim.InputError(f"{path} is not a Python file")
    import_from(str(path.resolve().parent))
    if any(file.stem in sys.stdlib_module_names for file in Path().glob("*.py")):
        os.environ["PYTHONSAFEPATH"] = "1"  # or a worker, as it starts, takes the user's queue.py for Python's
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    try:
        specification.loader.exec_module(module)
    except SyntaxError as error:
        raise sim.InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    del sys.modules[name]  # a worker could not import it by that name, so its functions must be sent whole
    return module
