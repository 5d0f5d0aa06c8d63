"""Tetris under the rules of the research literature, with controllers that are published or learned."""
