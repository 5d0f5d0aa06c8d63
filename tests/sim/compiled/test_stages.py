"""The forms between the stages, and what the stages must agree on."""

import ast
import pathlib
import re

from sim.compiled import runtime
from sim.compiled.bridge import heap, plans
from sim.compiled.frontend.functions import function_of
from sim.compiled.ir import layouts, printer, typed, types


def test_the_extensions_were_built_with_the_present_layouts():
    bits = "STATIC CLEAN SHAPE_SHIFT EXTRA_SHIFT SHAPE_MASK"
    sorts = "SINGLE REFERENCE TAGGED INTEGER FLOAT NUMPY CONSTANT OBJECT SIGNAL TUPLE RANGE SLICE METHOD CLOSURE"
    assert tuple(getattr(layouts, name) for name in bits.split()) == heap.BITS
    assert tuple(getattr(layouts, name) for name in f"{sorts} KEYWORDS PASSING".split()) == plans.SORTS


def test_the_runtimes_generators_can_go_on_in_python():
    """One may be waiting when a run ends, and Python lacks the runtime's own members."""
    for file in pathlib.Path(runtime.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            is_returned = isinstance(node, ast.Return) and isinstance(node.value, ast.GeneratorExp)
            if is_returned or (isinstance(node, ast.FunctionDef) and ast.Yield in map(type, ast.walk(node))):
                names = [part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)]
                assert not any(re.match("_[a-z]", name) for name in names), (file, node.lineno)


def waits(env, delays):
    try:
        yield env.timeout(delays[0])
    except IndexError:
        return -1


def test_untyped_forms_are_printed_with_their_error_edges():
    text = printer.untyped_text(function_of(waits.__code__, globals()))
    assert text.startswith("def waits(env, delays):\nb0:\n")
    handler, body = re.search(r"\(errors to (b\d+)\)\n((?:    .*\n)+)", text).groups()
    assert [line.split(" = ")[-1].split()[0] for line in body.splitlines()] == [
        "constant",
        "operate",
        "method",
        "copy",
        "yield",
    ]
    assert re.search(
        rf"^{handler}:\n    %\d+ = copy %error\n.* global 'IndexError'\n    isinstance ", text, re.MULTILINE
    )


def test_typed_instructions_are_printed():
    number = types.join(types.INT.alone, types.FLOAT.alone)
    function, whole, other = typed.Specialization(None, (number,)), typed.Block(), typed.Block()
    function.name, function.blocks, function.result.type = "f", [function.entry, whole, other], types.INT.alone
    switch = typed.Instruction("switch", types.NEVER, function.parameters, [[types.INT], [types.FLOAT]])
    narrow = typed.Instruction("convert", types.INT.alone, function.parameters)
    switch.successors, function.entry.instructions = [whole, other], [switch]
    whole.instructions = [narrow, typed.Instruction("return", types.NEVER, [narrow])]
    other.instructions = [typed.Instruction("trap", types.NEVER, (), typed.Trap("not whole", None))]
    assert printer.typed_text(function).splitlines() == [
        "def f(v3: int | float) -> int:",
        "b0():",
        "    switch [int; float] v3 -> b1, b2",
        "b1():",
        "    v4: int = convert v3",
        "    return v4",
        "b2():",
        "    trap 'not whole'",
    ]
