"""Plots of logs, summaries and policies."""
