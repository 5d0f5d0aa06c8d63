"""The names that `sim` offers."""

from sim.agents.agent import Agent
from sim.agents.binding import Bindings, FollowedPolicy
from sim.agents.protocols import Emitted, Learner, Policy, Transition
from sim.agents.space import Space
from sim.errors import CheckFailed, Diverged, InputError, ModelError, SojournError, Unsupported
from sim.model.arrivals import PoissonArrivals
from sim.model.cost import Account
from sim.model.distributions import Distribution, distribution, empirical, lognormal
from sim.model.environment import Environment, Model
from sim.model.monitors import watch
from sim.model.observations import Observations
from sim.model.rosters import Machines, Roster
from sim.model.traces import Trace
from sim.model.waiting import OmniscientWaits, OnlineWaits
from sim.running.episode import long_run_engine
from sim.running.experiments.experiment import experiment
from sim.running.experiments.precision import Precision
from sim.running.experiments.results import Experiment
from sim.running.run import Runs, run
from sim.running.scripts.acceleration import accelerate
from sim.running.simulation import Simulation
from sim.running.studies.optimisation import Optimisation
from sim.running.studies.optimise import optimise
from sim.running.studies.sensitivity import Sensitivity, sensitivity
from sim.running.training.outcome import Interrupted, Trained
from sim.running.training.train import train
from sim.storage.folders import Folder, read_folder, save_folder
from sim.storage.policies import Team, TrainedPolicy, read_policy
from sim.storage.saving import claim_folder, prepare_folder
from sim.storage.spreadsheets import write_csv
from sim.storage.tables.columns import NoHeader, at_most, read_table
from sim.storage.tables.matrices import read_matrix
from sim.storage.tables.table import Table
from sim.support.arguments import check_count
from sim.support.decorators import compilable, in_python, in_python_apart, kernel
from sim.support.files import atomic_write
from sim.support.intervals import Interval, mean_interval
from sim.support.progress import progress_bar
from sim.support.text_tables import text_table
from sim.testing.engines import check
from sim.testing.learners import check_learner

__all__ = [
    "Account",
    "Agent",
    "Bindings",
    "CheckFailed",
    "Distribution",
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
    "Machines",
    "Model",
    "ModelError",
    "NoHeader",
    "Observations",
    "OmniscientWaits",
    "OnlineWaits",
    "Optimisation",
    "PoissonArrivals",
    "Policy",
    "Precision",
    "Roster",
    "Runs",
    "Sensitivity",
    "Simulation",
    "SojournError",
    "Space",
    "Table",
    "Team",
    "Trace",
    "Trained",
    "TrainedPolicy",
    "Transition",
    "Unsupported",
    "accelerate",
    "at_most",
    "atomic_write",
    "check",
    "check_count",
    "check_learner",
    "claim_folder",
    "compilable",
    "distribution",
    "empirical",
    "experiment",
    "in_python",
    "in_python_apart",
    "kernel",
    "lognormal",
    "long_run_engine",
    "mean_interval",
    "optimise",
    "prepare_folder",
    "progress_bar",
    "read_folder",
    "read_matrix",
    "read_policy",
    "read_table",
    "run",
    "save_folder",
    "sensitivity",
    "text_table",
    "train",
    "watch",
    "write_csv",
]
