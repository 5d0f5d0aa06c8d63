"""Keep only what can be reached and is used."""

from collections import Counter, defaultdict

from sim.compiled.ir.typed import Specialization, Value

_WITHOUT_EFFECT = {"convert", "pack", "part", "new", "load", "is_set", "has_failed", "jump", "return"}
_WITH_EFFECT = "poke", "set_", "serve", "copy", "prefetch"


def pruned(entries: list[Specialization]) -> list[Specialization]:
    """A value is needed if something with an effect uses it, through any number of calls and jumps."""
    reached: dict[Specialization, None] = {}
    passed: dict[Value, list[Value]] = defaultdict(list)  # the values that each parameter gets
    returned: dict[Specialization, list[Value]] = defaultdict(list)
    used, pending, calls = (
        set(entries),
        list[Value](),
        list[Value](),
    )  # functions whose results are, and calls to be made

    def reach(specialization: Specialization) -> None:
        reached[specialization] = None
        blocks, seen = [specialization.entry], {specialization.entry}
        for block in blocks:
            last = block.instructions[-1]
            blocks += [after for after in last.successors if after not in seen and not seen.add(after)]  # type: ignore[func-returns-value]
            if last.name == "jump":
                pass_on(last.arguments, last.successors[0].parameters)
            elif last.name == "return":
                last.is_needed = True
                (pending if specialization in used else returned[specialization]).extend(last.arguments)
            for step in block.instructions:
                if _has_effect(step):
                    (calls if step.name == "call" else pending).append(step)
        specialization.blocks = blocks

    def pass_on(arguments: list[Value], parameters: list[Value]) -> None:
        for argument, parameter in zip(arguments, parameters, strict=True):
            (pending if parameter.is_needed else passed[parameter]).append(argument)

    for entry in entries:
        reach(entry)
    while pending or calls:
        is_used, value = bool(pending), (pending or calls).pop()
        if value.name == "call" and is_used and value.detail not in used:
            used.add(value.detail)
            pending += returned.pop(value.detail, ())
        if value.is_needed:
            continue
        value.is_needed = True
        if value.name == "call":
            if value.detail not in reached:
                reach(value.detail)
            pass_on(value.arguments, value.detail.parameters)
        else:
            pending += passed.pop(value, ()) if value.name == "parameter" else value.arguments
    for block in (block for specialization in returned for block in specialization.blocks):
        if block.instructions[-1].name == "return":
            block.instructions[-1].arguments = ()
    _mark_recursion(entries)
    return list(reached)


def _has_effect(instruction: Value) -> bool:
    if instruction.name == "primitive":
        return instruction.detail[0].startswith(_WITH_EFFECT) or instruction.detail[0].endswith("_checked")
    return not instruction.is_pure and instruction.name not in _WITHOUT_EFFECT


def _mark_recursion(entries: list[Specialization]) -> None:
    """Each circle of calls gets a function that counts its depth, since Python has a limit."""
    is_open: dict[Specialization, bool] = {}

    def walk(caller: Specialization) -> None:
        is_open[caller] = True
        for block in caller.blocks:
            for callee in (step.detail for step in block.instructions if step.name == "call" and step.is_needed):
                if callee not in is_open:
                    walk(callee)
                elif is_open[callee]:
                    callee.is_recursive = True
        is_open[caller] = False

    for entry in entries:
        walk(entry)


def straighten(specialization: Specialization) -> None:
    """Make a block that only one jump leads to a part of the block before it, which halves what LLVM has to read."""
    entries = Counter([after for block in specialization.blocks for after in block.instructions[-1].successors])
    for block in specialization.blocks:
        steps = block.instructions
        while steps and steps[-1].name == "jump" and entries[after := steps[-1].successors[0]] == 1:
            for parameter, argument in zip(after.parameters, steps.pop().arguments, strict=True):
                parameter.name, parameter.arguments = "convert", [argument]
            steps += after.parameters + after.instructions
            after.instructions = []
    specialization.blocks = [block for block in specialization.blocks if block.instructions]
