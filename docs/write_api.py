"""Write the API page from the signatures and docstrings of the public names. Run `python -m docs.write_api`."""

import importlib
import inspect
import re
from pathlib import Path

import sim

PAGE = Path(__file__).parent / "reference" / "api.md"
PACKAGES = [
    "sim", "sim.adapters", "learners", "learners.exact", "analysis",
    "scenarios.elevator", "scenarios.ants", "scenarios.routes", "scenarios.tetris",
]  # fmt: skip
WITH_MEMBERS = {
    "Environment",
    "Agent",
    "Account",
    "Learner",
    "Runs",
    "Trained",
    "TrainedPolicy",
    "Experiment",
    "Folder",
}
OPENING = """# API reference

Every public name, with the first paragraph of its docstring; `help(name)` has the rest, and the types.
`python -m docs.write_api` writes this page.
"""


def page():
    sections = [OPENING]
    for package in PACKAGES:
        module = importlib.import_module(package)
        rows = [row for name in sorted(module.__all__, key=str.lower) for row in _rows(name, getattr(module, name))]
        sections.append("\n".join([f"## {package}\n", "| Name | Is |", "|---|---|", *rows, ""]))
    return "\n".join(sections)


def _rows(name, thing):
    yield _row(name, thing)
    if name in WITH_MEMBERS and thing is getattr(sim, name):
        ours = [vars(cls) for cls in reversed(thing.__mro__) if cls.__module__.startswith("sim.")]
        for member, value in {member: value for members in ours for member, value in members.items()}.items():
            if not member.startswith("_") and (callable(value) or hasattr(value, "__get__")) and value.__doc__:
                yield _row(f"{name}.{member}", value)


def _row(name, thing):
    is_code = inspect.isclass(thing) or inspect.isroutine(thing) or isinstance(thing, property)
    if is_code:
        about = " ".join((thing.__doc__ or "").strip().split("\n\n")[0].split())
        about = "" if about.startswith(f"{name}(") else about
    else:
        about = f"`{_short(list(thing) if isinstance(thing, dict) else thing, 200)}`"
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{name}{_arguments(thing)}`", about)) + " |"


def _arguments(thing):
    if not (inspect.isfunction(thing) or inspect.isclass(thing)) or getattr(thing, "_is_protocol", False):
        return ""
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return ""
    parameters = [
        given.replace(
            annotation=given.empty, default=given.empty if given.default is given.empty else _Shown(given.default)
        )
        for given in inspect.signature(thing).parameters.values()
        if given.name != "self" and not given.name.startswith("_")
    ]
    return str(inspect.Signature(parameters))


class _Shown:
    def __init__(self, default):
        self.default = default

    def __repr__(self):
        return _short(self.default, 24)


def _short(value, longest):
    text = re.sub(r"<.*>", "…", repr(value))
    return text if len(text) <= longest else "…"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
