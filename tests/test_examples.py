"""The examples, as a user runs them."""

import pathlib
import runpy

import pytest

import analysis
import sim
from examples import ambulances, classics, inventory, job_shop

FOLDER = pathlib.Path(__file__).parents[1] / "examples"


def printed(name, capsys):
    """The first number of each line of the form `label: number`."""
    runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
    lines = [line.partition(": ") for line in capsys.readouterr().out.splitlines()]
    return {label: float(rest.split()[0]) for label, _, rest in lines if rest}


def test_admission(capsys):
    costs = printed("admission", capsys)
    assert costs["learned"] == pytest.approx(119.8367, abs=6)
    assert costs["admit everyone"] == pytest.approx(119.8367 * 1.774, abs=15)


def test_repair_or_replace(capsys):
    assert printed("repair_or_replace", capsys) == {"learned": 7.624, "always repair": 20.504}


def test_inventory(capsys):
    costs = printed("inventory", capsys)
    assert costs.pop("learned") < 1.05 * min(costs.values())


def test_job_shop(capsys):
    lateness = printed("job_shop", capsys)
    assert lateness.pop("learned") < 0.8 * min(lateness.values())


def test_ambulances():
    policies = {"nearest": ambulances.NEAREST, "learned": ambulances.train(episodes=100)}
    result = sim.experiment(ambulances.Service, policies, until=ambulances.WEEK / 2, replications=12, seed=2)
    saving = analysis.differences(result.summary, "cost", baseline="nearest").iloc[0]
    assert saving.high < 0


def test_classics(capsys):
    counts = printed("classics", capsys)
    assert len(counts) == len(classics.MODELS)
    assert min(counts.values()) > 20


@pytest.mark.parametrize(
    ("model", "policy"),
    [(inventory.inventory, inventory.reorder_below(9)), (job_shop.job_shop, job_shop.RULES["earliest due date"])],
)
def test_both_engines_agree(model, policy):
    assert len(sim.check(model, policy, until=300).decisions) > 200
