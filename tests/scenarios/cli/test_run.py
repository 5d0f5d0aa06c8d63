"""`sojourn run`."""

import json
import pathlib
import subprocess
import sys

import pandas as pd
import pytest

EXAMPLES = pathlib.Path(__file__).parents[3] / "examples"
MODEL = """
import sim
def process(env):
    yield env.timeout(1)
    print("hello")
    env.emit("sold", value=env.stream("price").random())
    env.cost.charge(2)
def shop(env):
    env.process(process(env))
def unsupported(env):
    def process():
        yield env.timeout(len(b"1".split()))
    env.process(process())
def impatient(env):
    def process(gate):
        yield env.timeout(1)
        gate.decide(0)
    env.process(process(env.agent("gate", states=1, actions=2)))
    env.run(2)
"""


@pytest.mark.parametrize("name", ["my_shop", "queue"])
def test_a_file_on_both_engines_and_with_workers(sojourn, tmp_path, name):
    (tmp_path / f"{name}.py").write_text(MODEL)
    for out, options in [("a", ""), ("b", "--engine compiled --workers 2")]:
        means = json.loads(sojourn(f"run {name}.py:shop --until 5 --replications 3 --json --out {out} {options}"))
        assert means == {"replications": 3, "cost": 2, "discounted_cost": 2, "time": 5, "finished": 0}
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / out / "events.parquet") for out in "ab"))


def test_train_save_and_run_again(sojourn):
    target = f"run {EXAMPLES / 'repair_or_replace.py'}:workshop"
    assert "7.624" in sojourn(f"{target} --train 20 --discount-rate 0.05 --out o --check")
    assert "7.624" in sojourn(f"{target} --policy o --replications 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bad_shop.py", "as in clinic.py:clinic"),
        ("none.py:shop", "not a Python file"),
        ("bad_shop.py:shoppe", "nothing called 'shoppe'"),
        ("bad_shop.py:process", "the model is a process"),
        ("bad_shop.py:impatient --train 5", "the model called env.run()"),
        ("bad_shop.py:shop --policy best", "neither a policy file"),
        ("bad_shop.py:unsupported --engine compiled", "bad_shop.py, line 12: "),
        ("typo.py:shop", "typo.py, line 1"),
    ],
)
def test_bad_input(sojourn, tmp_path, arguments, message):
    (tmp_path / "bad_shop.py").write_text(MODEL)
    (tmp_path / "typo.py").write_text("def shop(:")
    assert message in sojourn(f"run {arguments}", fails=True)


def test_notebook_cells_with_workers():
    """IPython keeps a cell's text in linecache, and compiles its statements one at a time."""
    script = f"""
import ast, linecache
text = {MODEL!r}
linecache.cache["<cell>"] = len(text), None, text.splitlines(True), "<cell>"
for statement in ast.parse(text).body:
    exec(compile(ast.Module([statement], []), "<cell>", "exec"))
one, two = (sim.run(shop, until=5, replications=2, engine="compiled", workers=n).events for n in (1, 2))
assert len(one) == 2 and one.equals(two)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_an_experiment_its_report_and_its_export(sojourn, tmp_path):
    model = f"{EXAMPLES}/staffing.py:centre --until 30 --replications 4"
    command = f"experiment {model} --policy take_all --policy cap_queue --vary staff=2,3 --out saved"
    answer = json.loads(sojourn(f"{command} --json"))
    alone = json.loads(sojourn(f"run {model} --policy cap_queue --set staff=3 --json"))
    means = {(row["policy"], row["staff"]): row["mean"] for row in answer["means"] if row["measure"] == "cost"}
    assert means["cap_queue", 3] == pytest.approx(alone["cost"])
    assert answer["differences"][1]["difference"] == pytest.approx(alone["cost"] - means["take_all", 3])
    assert "Differences in cost" in sojourn(f"{command} --within 50%")
    assert "seed 0, not 1" in sojourn(f"{command} --seed 1", fails=True)
    assert "unexpected keyword argument 'staf'" in sojourn(f"experiment {model} --vary staf=1", fails=True)

    (tmp_path / "own.py").write_text(
        "import analysis\ndef views(folder): return [analysis.View('Ours', None, folder.kind)]"
    )
    page = json.loads(sojourn("report saved --views own.py:views --json"))["report"]
    assert "<h2>Ours</h2>" in pathlib.Path(page).read_text()
    sojourn("export saved summary.csv")
    assert pd.read_csv("summary.csv").cost.tolist() == pytest.approx(
        pd.read_parquet("saved/summary.parquet").cost.tolist()
    )
    assert "no events" in sojourn("export saved events.csv --frame events", fails=True)
    assert "holds no saved" in sojourn("report .", fails=True)
