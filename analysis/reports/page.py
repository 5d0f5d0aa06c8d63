"""Turn views into HTML. Everything is inside the page, and all text is escaped."""

import base64
import io
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import sim
from analysis.plots.drawing import off_screen
from analysis.reports.standard import settings_view, standard_views
from analysis.reports.views import Replay, View, checked
from sim.support.text_tables import cell

MOST_ROWS, MOST_VECTOR_POINTS, LONGEST_CELL = 300, 20_000, 2000
HALF_PAGE_CHARACTERS = 62


def report(
    folder: str | os.PathLike[str] | sim.Folder,
    path: str | os.PathLike[str] | None = None,
    *,
    views: Callable[[sim.Folder], Iterable[View]] | Sequence[View] = (),
) -> Path:
    """Write the page for a folder, by default as its `report.html`. Your own `views` come first."""
    saved = folder if isinstance(folder, sim.Folder) else sim.read_folder(folder)
    with off_screen():
        own = checked(views(saved) if callable(views) else views)
        # A scenario's pictures are in its own terms, and the general ones would only repeat them.
        general = standard_views(saved, pictures=not (own and "scenario" in saved.description))
        scenario = str(saved.description.get("scenario", ""))
        subject = (saved.kind if scenario.startswith(saved.kind) else f"{scenario} {saved.kind}").strip().capitalize()
        name = saved.path.resolve().name
        title = saved.description.get("title") or (subject if name == saved.kind else f"{subject}: {name}")
        return write_page(path or saved.path / "report.html", title, [*own, *general, settings_view(saved)])


def write_page(path: str | os.PathLike[str], title: str, views: Iterable[View]) -> Path:
    """Write a page with only these views."""
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_function"] = _compact_json
    page = templates.get_template("page.html").render(title=title, sections=[_section(view) for view in views])
    with sim.atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    return Path(path)


def _section(view: View) -> dict[str, Any]:
    section: dict[str, Any] = {"title": view.title, "note": view.note, "kind": "note", "wide": True}
    if isinstance(view.content, pd.DataFrame):
        return section | {"kind": "table", **_table(view.content)}
    if isinstance(view.content, Replay):
        return section | {"kind": "replay", "replay": view.content, "wide": view.content.wide}
    if hasattr(view.content, "figure"):
        return section | {"kind": "picture", **_picture(view.content.figure)}
    if view.content is not None:
        raise sim.InputError(f"the view '{view.title}' must hold axes, a figure, a frame or a Replay")
    return section


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    shown = frame.head(MOST_ROWS).reset_index(drop=not any(frame.index.names))
    rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False)]
    is_text = [
        any(not text[:1].isdigit() and text[:1] not in "-+" for text in column) for column in zip(*rows, strict=True)
    ]
    header = [str(name).replace("_", " ") for name in shown.columns]
    words = [max(name.split(" "), key=len) for name in header]  # a heading wraps
    lengths = [max(map(len, column)) + 3 for column in zip(words, *rows, strict=True)]
    return {
        "wide": sum(lengths) > HALF_PAGE_CHARACTERS,
        "header": header,
        "rows": rows,
        "is_text": is_text or [True] * len(header),
        "total": len(frame),
    }


def _cell(value: Any) -> str:
    text = cell(value, missing="")
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def _picture(figure: Any) -> dict[str, Any]:
    """As SVG, whose text the browser sets, so that a name in any script shows."""
    import matplotlib

    for ax in figure.axes:
        for artist in (*ax.lines, *ax.collections):
            paths = artist.get_paths() if hasattr(artist, "get_offsets") else [artist.get_path()]
            points = sum(len(path.vertices) for path in paths) + 10 * len(getattr(artist, "get_offsets", tuple)())
            artist.set_rasterized(artist.get_rasterized() or points > MOST_VECTOR_POINTS)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sojourn"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
    return {"image": base64.b64encode(image.getvalue()).decode(), "wide": figure.get_figwidth() > 7.5}


def _compact_json(data: Any, **_: Mapping[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":"), default=lambda numbers: numbers.tolist())
