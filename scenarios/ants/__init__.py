"""Solve travelling-salesman problems with ant colonies."""
