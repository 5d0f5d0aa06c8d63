"""What compiled models run on: SimPy's events and resources, Python's containers, and the memory manager.

This is ordinary Python that is only ever translated, never executed. Its integers wrap, and its buffers are unchecked.
A field that a class declares as `int`, `float`, `bool` or `... | None` starts as zero or None.
"""
