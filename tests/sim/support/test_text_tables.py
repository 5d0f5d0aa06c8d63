import math
import subprocess
import sys

import pandas as pd

import sim

SHOWN = "name   count          mean   sure\na      1,200   2.35 ± 0.12    yes\nb          3             -     no"


def test_frames_records_and_rows_look_the_same():
    records = [
        {"name": "a", "count": 1200, "mean": sim.Interval(2.3456, 0.123), "sure": True},
        {"name": "b", "count": 3, "mean": sim.Interval(math.nan, math.nan), "sure": False},
    ]
    rows = [["name", "count", "mean", "sure"], ["a", "1,200", "2.35 ± 0.12", "yes"], ["b", "3", "-", "no"]]
    assert sim.text_table(records) == sim.text_table(pd.DataFrame(records)) == sim.text_table(rows) == SHOWN


def test_printing_a_run_does_not_load_pandas():
    program = "import sys, sim; print(sim.run(lambda env: None, until=1, replications=2), 'pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("False\n")
