"""The binary operators, by the names of their special methods."""

import operator
from typing import Any

MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
ELEMENTWISE = "add", "sub", "mul", "truediv", "floordiv", "mod", "and", "or", "xor"  # as compiled arrays have them
ARITHMETIC = {*ELEMENTWISE, "pow", "lshift", "rshift", "matmul"}


def function_for(name: str) -> Any:
    return getattr(operator, name + "_" * (name in ("and", "or")))
