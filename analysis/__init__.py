"""Frames in; tables, plots and reports out. Nothing here knows any learner or scenario."""

from analysis.plots.charts import plot_comparison, plot_curve, plot_distribution, plot_levels, plot_sweep
from analysis.plots.drawing import new_axes
from analysis.plots.policy_maps import plot_policy
from analysis.reports.page import report, write_page
from analysis.reports.standard import differences_table, means_table
from analysis.reports.views import Replay, View
from analysis.stats.comparing import differences
from analysis.stats.durations import durations
from analysis.stats.estimates import intervals, percentiles
from analysis.stats.over_time import levels, throughput, time_average, utilisation
from analysis.stats.steady_state import batch_means, warm_up
from sim import Interval, mean_interval

__all__ = [
    "Interval", "Replay", "View", "batch_means", "differences", "differences_table", "durations", "intervals", "levels",
    "mean_interval", "means_table", "new_axes", "percentiles", "plot_comparison", "plot_curve", "plot_distribution",
    "plot_levels", "plot_policy", "plot_sweep", "report", "throughput", "time_average", "utilisation", "warm_up",
    "write_page",
]  # fmt: skip
