"""Agents, the spaces that they decide in, and the policies and learners that are bound to them."""
