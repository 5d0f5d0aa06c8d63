"""Estimate a semi-Markov decision process from what a model does, and solve it."""
