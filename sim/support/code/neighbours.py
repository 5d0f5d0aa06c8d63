"""Let a user's files import one another, even one with the name of a package, such as `scenarios.py` or `queue.py`.

Python has one module of each name, and Sojourn and the libraries need theirs. So such a neighbour is loaded under
another name, and only the imports in the user's own files are sent to it.
"""

import ast
import builtins
import contextlib
import functools
import importlib
import importlib.util
import os
import pkgutil
import symtable
import sys
import types
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sim.support.code.origins import HOME, OUR_PACKAGES

PACKAGE = "beside_model"
_ROOT = Path(HOME).resolve()


class Neighbours:
    """While some are hidden, this stands in for `__import__`."""

    current: "Neighbours | None" = None

    def __init__(self, folder: str) -> None:
        self.folder, self._import = folder, builtins.__import__
        own = dict(_modules_in(Path(folder)))
        # An editable install is found only after all of the path, so it must be put on it.
        ours = [str(_ROOT)] if own.keys() & OUR_PACKAGES else []
        sys.path += [entry for entry in (*ours, folder) if entry not in sys.path]
        self.hidden = {name: path for name, path in own.items() if _is_hidden(name, path)}
        if self.hidden:
            sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
            sys.modules[PACKAGE].__path__ = [folder]
            builtins.__import__ = self

    def __call__(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        by_statement = not level and not isinstance(fromlist, list)  # extension modules pass a list
        real = self.real_name(name, (globals or {}).get("__file__"), fromlist) if by_statement else name
        module = self._import(real, globals, locals, fromlist, level)
        if level or not real.startswith(f"{PACKAGE}."):
            return module
        top = real.split(".")[1]
        own = sys.modules[f"{PACKAGE}.{top}"]
        vars(own).setdefault("__getattr__", functools.partial(_member, top))  # so that one file can use both
        return module if fromlist or real == name else own

    def real_name(self, name: str, importer: str | None, taken: Sequence[str] | None = None) -> str:
        """A file gets its neighbour, unless all that it takes from `name` is only in the package of that name."""
        top, _, rest = name.partition(".")
        if top not in self.hidden or not importer or not self._is_own(Path(importer), top):
            return name
        wanted = {rest.partition(".")[0]} if rest else set(taken or _attributes_used(importer, top))
        if wanted and not wanted & _names_in(self.hidden[top]):
            with contextlib.suppress(AttributeError):
                for member in wanted:
                    _member(top, member)
                return name
        return f"{PACKAGE}.{name}"

    def _is_own(self, importer: Path, top: str) -> bool:
        """Whether it lies by the model, and is neither installed there nor importing its own name."""
        if not importer.is_relative_to(self.folder) or importer == self.hidden[top]:
            return False
        is_ours = importer.is_relative_to(_ROOT) and importer.relative_to(_ROOT).parts[0] in OUR_PACKAGES
        return not is_ours and not {"site-packages", "dist-packages"} & set(importer.relative_to(self.folder).parts)

    def _withdraw(self) -> None:
        if self.hidden:
            builtins.__import__ = self._import
        for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
            del sys.modules[name]


def import_from(folder: str | None) -> None:
    """Make the modules in `folder` importable from the files in it, as they are when Python runs one as a script."""
    if Neighbours.current:
        if Neighbours.current.folder == folder:
            return
        Neighbours.current._withdraw()
    Neighbours.current = Neighbours(folder) if folder and os.path.isdir(folder) else None


def current_folder() -> str | None:
    return Neighbours.current.folder if Neighbours.current else None


def real_name(name: str, importer: str) -> str:
    """The module that `import name` stands for in the file `importer`."""
    return Neighbours.current.real_name(name, importer) if Neighbours.current else name


def _modules_in(folder: Path) -> Iterator[tuple[str, Path]]:
    """Of two with one name, the one that Python would import comes last."""
    for path in sorted(folder.iterdir(), key=lambda path: (os.path.exists(path / "__init__.py"), path.suffix)):
        if path.stem.isidentifier() and (path.suffix == ".py" or os.path.isdir(path)):
            yield path.stem, path


def _is_hidden(name: str, path: Path) -> bool:
    found = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
    if not found or not found.has_location or Path(found.origin or "").resolve().is_relative_to(path.resolve()):
        return False
    return path.suffix == ".py" or any(path.rglob("*.py"))


def _member(package: str, name: str) -> Any:
    module = importlib.import_module(package)
    if not name.startswith("_"):
        if hasattr(module, name):
            return getattr(module, name)
        if name in {found.name for found in pkgutil.iter_modules(getattr(module, "__path__", []))}:
            return importlib.import_module(f"{package}.{name}")
    raise AttributeError(f"module {package!r} has no attribute {name!r}")


@functools.cache
def _names_in(path: Path) -> set[str]:
    """What a module or a package defines, found without running it."""
    if path.is_dir():
        return {name for name, _ in _modules_in(path)} | _names_in(path / "__init__.py")
    try:
        symbols = symtable.symtable(_source(path), str(path), "exec").get_symbols()
    except (OSError, SyntaxError, ValueError):  # importing it will say what is wrong, if it is wanted
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


@functools.cache
def _attributes_used(file: str, package: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(_source(Path(file)))))
    called = {node.asname or package for node in nodes if isinstance(node, ast.alias) and node.name == package}
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == package]
    named = {alias.name for node in froms for alias in node.names}
    return named | {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in called
    }


def _source(path: Path) -> str:
    return importlib.util.decode_source(path.read_bytes())
