"""Figures from logs and summaries."""
