"""Policies that give an action directly, with no estimate of its cost."""
