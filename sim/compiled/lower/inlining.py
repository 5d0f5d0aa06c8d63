"""Choose the functions to inline before LLVM optimises anything, since it would work on each again in every caller."""

from collections import Counter

from sim.compiled.ir.typed import Specialization

SMALL = 24  # instructions
_FREE = {"convert", "pack", "part", "jump", "trap", "return"}


def inlining_of(entries: list[Specialization], functions: list[Specialization]) -> dict[Specialization, str]:
    """Each function's attributes. One that has none is left for LLVM to judge."""
    steps = {one: [step for block in one.blocks for step in block.instructions if step.is_needed] for one in functions}
    uses = Counter(step.detail for own in steps.values() for step in own if step.name == "call")
    chosen: dict[Specialization, str] = {}
    sizes: dict[Specialization, int] = {}

    def choose(function: Specialization) -> None:
        chosen[function] = ""
        size = sum(step.name not in _FREE for step in steps[function])
        for callee in (step.detail for step in steps[function] if step.name == "call"):
            if callee not in chosen:
                choose(callee)
            size += sizes.get(callee, 0)
        if not function.is_recursive and function not in entries:
            chosen[function] = function.source.inlining or "alwaysinline" * (size <= SMALL or uses[function] == 1)
        sizes[function] = size if chosen[function] == "alwaysinline" else 0

    for entry in entries:
        choose(entry)
    return chosen
