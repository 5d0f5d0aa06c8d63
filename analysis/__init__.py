"""Frames in; tables, plots and reports out. Nothing here knows any learner or scenario."""

from analysis.inputs.arrival_rates import ArrivalRates, arrival_rates
from analysis.inputs.fitting import Fit, Fits, fit
from analysis.inputs.records import read_records
from analysis.plots.charts import plot_comparison, plot_curve, plot_distribution, plot_levels, plot_sweep
from analysis.plots.drawing import new_axes
from analysis.plots.heat_maps import plot_heat_map
from analysis.plots.inputs import plot_arrival_rates, plot_fit
from analysis.plots.policy_maps import plot_policy
from analysis.plots.process_maps import plot_process_map
from analysis.plots.studies import plot_sensitivity
from analysis.reports.flows import animation
from analysis.reports.page import report, write_page
from analysis.reports.summaries import differences_table, means_table
from analysis.reports.views import Answer, Replay, View
from analysis.stats.comparing import differences
from analysis.stats.durations import durations
from analysis.stats.estimates import intervals, percentiles
from analysis.stats.over_time import levels, throughput, time_average, utilisation
from analysis.stats.steady_state import batch_means, warm_up
from analysis.stats.visits import transitions, visits
from sim import Interval, mean_interval

__all__ = [
    "Answer", "ArrivalRates", "Fit", "Fits", "Interval", "Replay", "View", "animation", "arrival_rates", "batch_means",
    "differences", "differences_table", "durations", "fit", "intervals", "levels", "mean_interval", "means_table",
    "new_axes", "percentiles", "plot_arrival_rates", "plot_comparison", "plot_curve", "plot_distribution", "plot_fit",
    "plot_heat_map", "plot_levels", "plot_policy", "plot_process_map", "plot_sensitivity", "plot_sweep", "read_records",
    "report", "throughput", "time_average", "transitions", "utilisation", "visits", "warm_up", "write_page",
]  # fmt: skip
