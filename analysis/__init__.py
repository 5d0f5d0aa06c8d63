"""Frames in; tables and plots out. Nothing here knows any learner or scenario."""

from analysis.durations import durations
from analysis.intervals import Interval, mean_interval
from analysis.plots import plot_comparison, plot_curve

__all__ = ["Interval", "durations", "mean_interval", "plot_comparison", "plot_curve"]
