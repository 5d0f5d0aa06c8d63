"""Checks that users can run on their own models and learners."""
