"""Turn tables and pictures into what the template shows, and fill it. All text is escaped."""

import base64
import html
import io
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.plots.drawing import MISSING, short_names
from analysis.reports.wording import spoken, text_of

MOST_ROWS, MOST_VECTOR_POINTS, LONGEST_CELL = 2000, 20_000, 2000
HALF_PAGE_CHARACTERS, HALF_PAGE_INCHES = 62, 7.5
LABEL_CHARACTERS_AN_INCH = 8  # of the whole figure, which leaves room for its ticks and its legend
NUMBER = re.compile(rf"[-+<]?[\d∞]|{MISSING}$|$")

Section = dict[str, Any]


def page_html(title: str, sections: Sequence[Section]) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_function"] = _compact_json
    return templates.get_template("page.html").render(title=title, sections=sections)


def framed(page: str) -> str:
    """For a notebook, whose own styles and scripts must not meet the page's."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" title="Report" style="width: 100%; height: 640px; border: 0"></iframe>'
    )


def table_section(frame: pd.DataFrame) -> Section:
    """A named index holds the names of the rows; without one, the first column does."""
    is_named = any(frame.index.names)
    shown = frame.head(MOST_ROWS).reset_index(drop=not is_named, allow_duplicates=True)
    rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False, name=None)]
    is_text = [not all(map(NUMBER.match, column)) for column in zip(*rows, strict=True)]
    header = [spoken(str(name)) for name in shown.columns]
    words = [max(name.split(" "), key=len) for name in header]  # a heading wraps
    lengths = [max(map(len, column)) + 3 for column in zip(words, *rows, strict=True)]
    return {
        "kind": "table",
        "wide": sum(lengths) > HALF_PAGE_CHARACTERS,
        "header": header,
        "rows": rows,
        "is_text": is_text or [True] * len(header),
        "names": frame.index.nlevels if is_named else 1,
        "total": len(frame),
    }


def picture_section(figure: Any) -> Section:
    """As SVG, whose text the browser sets, so that a name in any script shows."""
    import matplotlib

    for ax in figure.axes:
        for label, inches in zip((ax.xaxis.label, ax.yaxis.label), figure.get_size_inches(), strict=True):
            room = int(LABEL_CHARACTERS_AN_INCH * inches)
            if (
                len(text := label.get_text()) > room
                and "\n" not in text
                and not (label.get_parse_math() and "$" in text)
            ):
                label.set_text(short_names([text], room, 4)[0])
        for artist in (*ax.lines, *ax.collections):
            paths = artist.get_paths() if hasattr(artist, "get_offsets") else [artist.get_path()]
            points = sum(len(path.vertices) for path in paths) + 10 * len(getattr(artist, "get_offsets", tuple)())
            artist.set_rasterized(artist.get_rasterized() or points > MOST_VECTOR_POINTS)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sojourn"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image := io.BytesIO(), format="svg", dpi=200, metadata={"Date": None})
    inches, encoded = figure.get_figwidth(), base64.b64encode(image.getvalue()).decode()
    return {"kind": "picture", "image": encoded, "inches": round(inches, 2), "wide": inches > HALF_PAGE_INCHES}


def _cell(value: Any) -> str:
    text = text_of(value)
    return (
        text
        if len(text) <= LONGEST_CELL
        else f"{text[:LONGEST_CELL]}… and {len(text) - LONGEST_CELL:,} more characters"
    )


def _compact_json(data: Any, **_: Mapping[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":"), default=lambda numbers: numbers.tolist())
