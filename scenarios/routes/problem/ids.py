"""Node ids from the text of a table. One place that is typed in two ways must not silently become two nodes."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import sim
from scenarios.routes.problem.network import Node

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_WHOLE = re.compile(rf"(?:{_INTEGER.pattern})(\.0+)?")
_WORDS = re.compile(r"\D{3,}")  # in a code such as a, A or x7Q, case is meant


def read_ids(table: Any, columns: Sequence[str], match_case: bool) -> list[list[Node]]:
    """Integers become numbers, but 007 stays text. 7.0 is 7 only if every id is whole, as when pandas wrote them."""
    texts = dict.fromkeys(text for row in zip(*(table.columns[name] for name in columns), strict=True) for text in row)
    if "" in texts:
        column = next(name for name in columns if "" in table.columns[name])
        raise sim.InputError(f"{_where(table, [column], '')}: the '{column}' node is missing")
    if not table.separator:  # a data frame's ids are its own values
        return [table.columns[name] for name in columns]
    whole = all(map(_WHOLE.fullmatch, texts))
    ids: dict[str, Node] = {}
    first_spelling: dict[str, str] = {}
    for text in texts:
        plain = _plain(text)
        if whole or _INTEGER.fullmatch(plain):
            ids[text] = int(plain.partition(".")[0])
            continue
        is_words = not match_case and _WORDS.fullmatch(plain)
        ids[text] = earlier = first_spelling.setdefault(plain.casefold() if is_words else plain, text)
        if _plain(earlier) != plain:
            raise sim.InputError(
                f"{_where(table, columns, text)}: {text!r} is {earlier!r} in other letter case; "
                "spell them alike, or use --match-case if they are two nodes"
            )
    return [[ids[text] for text in table.columns[name]] for name in columns]


def _plain(text: str) -> str:
    """Alike for texts that look alike."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _where(table: Any, columns: Sequence[str], text: str) -> str:
    return table.where(min(table.columns[name].index(text) for name in columns if text in table.columns[name]))
