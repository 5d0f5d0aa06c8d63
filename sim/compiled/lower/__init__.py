"""From typed instructions to machine code."""
