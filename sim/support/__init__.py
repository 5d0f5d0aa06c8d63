"""Plumbing that the rest of `sim` shares. Nothing here knows what a simulation is."""
