"""Observe the objects that the set-up made, and solve for the type of every value."""
