"""Frames in; tables and plots out. Nothing here knows any learner or scenario."""

from analysis.durations import durations
from analysis.plots import plot_comparison, plot_curve
from sim import Interval, mean_interval

__all__ = ["Interval", "durations", "mean_interval", "plot_comparison", "plot_curve"]
