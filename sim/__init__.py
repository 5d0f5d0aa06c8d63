"""Sojourn's core: SimPy models with costs and decisions, run on SimPy or compiled."""

from sim.agent import Agent
from sim.arguments import check_count
from sim.arrivals import PoissonArrivals
from sim.checking import check
from sim.contract import check_learner
from sim.cost import Account
from sim.display import text_table
from sim.environment import Environment
from sim.errors import CheckFailed, Diverged, InputError, ModelError, SojournError, Unsupported
from sim.experiments import experiment
from sim.files import atomic_write
from sim.folders import Folder, prepare_folder, read_folder, save_folder
from sim.intervals import Interval, mean_interval
from sim.log import Emitted
from sim.marks import compilable, in_python, in_python_apart, kernel
from sim.monitors import watch
from sim.outcomes import Experiment
from sim.policies import Team, TrainedPolicy, read_policy
from sim.precision import Precision
from sim.progress import progress_bar
from sim.protocols import Learner, Model, Policy, Transition
from sim.running import Runs, run
from sim.seats import FollowedPolicy
from sim.space import Space
from sim.spreadsheets import write_csv
from sim.tables import read_table
from sim.training import Interrupted, Trained, train
from sim.waiting import OmniscientWaits, OnlineWaits

__all__ = [
    "Account",
    "Agent",
    "CheckFailed",
    "Diverged",
    "Emitted",
    "Environment",
    "Experiment",
    "Folder",
    "FollowedPolicy",
    "InputError",
    "Interrupted",
    "Interval",
    "Learner",
    "Model",
    "ModelError",
    "OmniscientWaits",
    "OnlineWaits",
    "PoissonArrivals",
    "Policy",
    "Precision",
    "Runs",
    "SojournError",
    "Space",
    "Team",
    "Trained",
    "TrainedPolicy",
    "Transition",
    "Unsupported",
    "atomic_write",
    "check",
    "check_count",
    "check_learner",
    "compilable",
    "experiment",
    "in_python",
    "in_python_apart",
    "kernel",
    "mean_interval",
    "prepare_folder",
    "progress_bar",
    "read_folder",
    "read_policy",
    "read_table",
    "run",
    "save_folder",
    "text_table",
    "train",
    "watch",
    "write_csv",
]
