"""Learners that play their own episodes, and have nothing to tune."""
