"""A value as its words, which are LLVM operands, and how those change when its type does."""

import itertools
import struct
from collections.abc import Callable, Sequence
from typing import Any

from sim.compiled.ir import types as t
from sim.compiled.ir.layouts import OBJECT_TAG
from sim.compiled.ir.types import Constant, Shape, Tuple, Type

LLVM = {"i": "i64", "f": "double", "r": "ptr"}
ZERO = {"i": "0", "f": "0.0", "r": "null"}


def tag_of(atom: Any) -> int:
    return OBJECT_TAG if isinstance(atom, Shape) else atom.tag


def is_tagged(type_: Type) -> bool:
    return len(type_.atoms) > 1 and not type_.is_reference


class Words:
    def __init__(self, string_for: Callable[[str], str]) -> None:
        self.lines: list[str] = []
        self.string_for, self._numbers = string_for, itertools.count()

    def name(self) -> str:
        return f"%v{next(self._numbers)}"

    def let(self, expression: str) -> str:
        self.lines.append(f"{(name := self.name())} = {expression}")
        return name

    def converted(self, words: Sequence[str], old: Type, new: Type) -> Sequence[str]:
        """Either type may have atoms that the other lacks. The value is of none of those."""
        if old is new or not new.words or (old.is_reference and new.is_reference):
            return words if new.words else ()
        if old.atom:
            atom = self._counterpart(old.atom, new)
            return (
                self._injected(self._widened(words, old.atom, atom), atom, new)
                if atom
                else [ZERO[w] for w in new.words]
            )
        if old.is_reference:
            if new.atom:
                return [ZERO[word] for word in new.words]
            tag = str(OBJECT_TAG)
            if t.NONE in old.atoms:
                tag = self.let(f"select i1 {self.let(f'icmp eq ptr {words[0]}, null')}, i64 {t.NONE.tag}, i64 {tag}")
            return [
                tag,
                *(words[0] if word == "r" and place == 0 else ZERO[word] for place, word in enumerate(new.words[1:])),
            ]
        if new.is_reference:
            return [words[1] if old.references else "null"]
        pairs = [(atom, other) for atom in old.atoms if (other := self._counterpart(atom, new))]
        if new.atom:
            return (
                self._widened(self._extracted(words, old, pairs[0][0]), *pairs[0])
                if pairs
                else [ZERO[w] for w in new.words]
            )
        references, others = list(words[1 : 1 + old.references]), list(words[1 + old.references :])
        room = len(new.words) - 1 - new.references
        result = [
            words[0],
            *(references + ["null"] * new.references)[: new.references],
            *(others + ["0"] * room)[:room],
        ]
        for atom, other in pairs:
            if atom is not other:
                changed = self._injected(self._widened(self._extracted(words, old, atom), atom, other), other, new)
                is_it = self.let(f"icmp eq i64 {words[0]}, {atom.tag}")
                result = [
                    kept if kept == word else self.let(f"select i1 {is_it}, {LLVM[kind]} {word}, {LLVM[kind]} {kept}")
                    for kind, word, kept in zip(new.words, changed, result, strict=True)
                ]
        return result

    def _counterpart(self, atom: Any, type_: Type) -> Any:
        if atom in type_.atoms:
            return atom
        family = t.family_of(atom)
        return next((other for other in type_.atoms if t.family_of(other) == family), None)

    def _widened(self, words: Sequence[str], atom: Any, other: Any) -> Sequence[str]:
        if atom is other:
            return words
        if isinstance(atom, Constant):
            value = atom.value
            return [
                self.string_for(value) if type(value) is str else str(value) if type(value) is int else _float(value)
            ]
        result, start = list[str](), 0
        for old, new in zip(atom.items, other.items, strict=True) if isinstance(atom, Tuple) else ():
            result += self.converted(words[start : start + len(old.words)], old, new)
            start += len(old.words)
        return result

    def _injected(self, words: Sequence[str], atom: Any, type_: Type) -> Sequence[str]:
        if not is_tagged(type_):
            return words or [ZERO[word] for word in type_.words]
        pairs = list(zip(atom.words, words, strict=True))
        references = [word for kind, word in pairs if kind == "r"]
        others = [
            word if kind == "i" else self.let(f"bitcast double {word} to i64") for kind, word in pairs if kind != "r"
        ]
        references += ["null"] * (type_.references - len(references))
        return [
            str(tag_of(atom)),
            *references,
            *others,
            *["0"] * (len(type_.words) - 1 - type_.references - len(others)),
        ]

    def _extracted(self, words: Sequence[str], type_: Type, atom: Any) -> Sequence[str]:
        references, others = iter(words[1:]), iter(words[1 + type_.references :])
        return [
            next(references)
            if kind == "r"
            else next(others)
            if kind == "i"
            else self.let(f"bitcast i64 {next(others)} to double")
            for kind in atom.words
        ]


def _float(value: float) -> str:
    return "0x" + struct.pack(">d", value).hex()
