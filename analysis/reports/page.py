"""Gather the views of saved folders into one page, which has everything inside it."""

import importlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import sim
from analysis.plots.drawing import off_screen
from analysis.reports.logs import log_views
from analysis.reports.sections import framed, page_html
from analysis.reports.studies import study_views
from analysis.reports.subject import Layout, Subject
from analysis.reports.summaries import caveats, failure_views, settings_view, summary_answer, summary_views
from analysis.reports.training import curve_answer, curve_views
from analysis.reports.views import Answer, View, checked
from analysis.reports.wording import counted, listing

# It knows the scenarios and the learners, which this package must not, so it is loaded by name when a page is made.
EXTENSION = "scenarios.reports"


class Page(type(Path())):  # type: ignore[misc]
    """The path of a page, which a notebook shows in full."""

    def _repr_html_(self) -> str | None:
        return framed(self.read_text(encoding="utf-8")) if self.suffix == ".html" and self.is_file() else None


def report(
    folder: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    views: Callable[[sim.Folder], Iterable[View]] | Sequence[View] = (),
    title: str | None = None,
    minimise: str | None = None,
    maximise: str | None = None,
    units: Mapping[str, str] | None = None,
    layout: Layout | None = None,
) -> Path:
    """Write the page for a folder, or for a result that was saved in one, by default as its `report.html`.

    A list of them makes one page, with a part for each. Your own `views` come first, and replace any with their titles.
    `minimise` or `maximise` names the column that decides which is best. `units` gives those of "time" and of any
    column, and `layout` the (column, row) of places in the animation.
    """
    folders = [_opened(each) for each in (folder if isinstance(folder, list | tuple) else [folder])]
    if not folders or (minimise and maximise):
        raise sim.InputError("give minimise or maximise, and not both" if folders else "there is no folder to report")
    with off_screen():
        found: list[View] = []
        for saved in folders:
            own = [] if found else checked(views(saved) if callable(views) else views)
            answer, rest = _part(Subject(saved, minimise, maximise, units or {}, layout), own)
            found += [Answer(answer, _title(saved) * (len(folders) > 1)), *rest]
        return write_page(path or folders[0].path / "report.html", title or _title(folders[0]), found)


def write_page(path: str | os.PathLike[str], title: str, views: Iterable[View]) -> Path:
    """Write a page with only these views."""
    page = page_html(title, [view.section() for view in checked(views)])
    with sim.atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return Page(path)


def _opened(given: Any) -> sim.Folder:
    if isinstance(given, str | os.PathLike):
        return sim.read_folder(given)
    if not isinstance(saved := getattr(given, "folder", given), sim.Folder):
        raise sim.InputError(
            f"a report needs a folder, or a result that was saved with out=, not this {type(given).__name__}"
        )
    return saved


def _title(folder: sim.Folder) -> str:
    scenario, name = str(folder.description.get("scenario", "")), folder.path.resolve().name
    subject = (folder.kind if scenario.startswith(folder.kind) else f"{scenario} {folder.kind}").strip().capitalize()
    return folder.description.get("title") or (subject if name == folder.kind else f"{subject}: {name}")


def _part(subject: Subject, own: list[View]) -> tuple[str, list[View]]:
    """A folder's answer, and its other views."""
    folder = subject.folder
    if study := study_views(subject):
        is_built_in = str(folder.description.get("model")).startswith("scenarios.")
        general = (is_built_in and _extended("study_views", folder)) or study
    elif "scenario" in folder.description and (scenario := _extended("scenario_views", subject)):
        general = [*scenario, *summary_views(subject, False), *log_views(subject, False)[1]]  # it has its own pictures
    else:
        policy = _extended("policy_views", subject) if subject.was_trained else []
        flows, details = log_views(subject, True)
        said = [curve_answer(subject), *_answers(policy), summary_answer(subject)]
        summaries = list(summary_views(subject, True))
        ahead = next((place for place, view in enumerate(summaries) if view.title == "Summary"), 0)
        general = [Answer(" ".join(filter(None, said))), *curve_views(subject), *policy, *summaries[:ahead], *flows]
        general += [*summaries[ahead:], *details]
    answer = next(iter([*_answers(own), *_answers(general)]), "") or _contents(folder)
    views = [view for view in own if not isinstance(view, Answer)]
    taken = {view.title for view in views}
    for view in *failure_views(folder), *general, settings_view(folder):
        if not isinstance(view, Answer) and not (view.title and view.title in taken):
            views.append(view)
            taken |= {"Summary"} & {view.title}  # a scenario may have its own
    return f"{answer} {caveats(folder)}".strip(), views


def _contents(folder: sim.Folder) -> str:
    """Where there is no question to answer."""
    sizes = {name: sum(map(len, folder.batches(name, folder.columns(name)[:1]))) for name in folder.frames}
    tables = [f"{name} ({counted(size, 'row')})" for name, size in sizes.items()]
    return f"There is no summary to compare. The folder holds {listing(tables) or 'no tables'}."


def _extended(function: str, argument: Any) -> list[View]:
    try:
        extension = importlib.import_module(EXTENSION)
    except ImportError as error:  # such as when the user's own scenarios.py is found first
        return [View("Left out", None, f"Some views need Sojourn's {EXTENSION}, but {error}. Use sojourn report.")]
    return getattr(extension, function)(argument)


def _answers(views: list[View]) -> list[str]:
    return [view.note for view in views if isinstance(view, Answer)]
