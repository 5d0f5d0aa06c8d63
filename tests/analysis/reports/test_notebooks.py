"""Results as a real kernel shows them."""

import os
import sys
from pathlib import Path

import pytest

SET_UP = """
import analysis, sim
from examples.staffing import centre, take_all
runs = sim.run(centre, take_all, until=30, replications=2, out="saved")
"""


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The HTML of some cells."""
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    folder, found = tmp_path_factory.mktemp("notebook"), {}
    paths = {"PYTHONPATH": str(Path(__file__).parents[3]), "PATH": str(Path(sys.executable).parent)}
    settings = {"IPYTHONDIR": str(folder), "JUPYTER_RUNTIME_DIR": str(folder)}
    manager, client = start_new_kernel(cwd=folder, env=os.environ | paths | settings, startup_timeout=120)
    try:
        for cell in SET_UP, "runs", "analysis.animation(runs)", "analysis.report(runs)":
            messages = []
            assert client.execute_interactive(cell, output_hook=messages.append)["content"]["status"] == "ok"
            outputs = [message["content"]["data"] for message in messages if "data" in message["content"]]
            found[cell] = "".join(output["text/html"] for output in outputs)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    return found


def test_a_result_is_a_table_and_pages_play_in_frames_that_fit(shown, browse, tmp_path):
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><link rel=icon href=data:,>{''.join(shown.values())}")
    page = browse(tmp_path / "notebook.html")
    assert "agents_mean_wait" in page.texts("td")
    heights = "all('iframe').map((frame) => frame.offsetHeight - frame.contentDocument.body.offsetHeight)"
    page.value(f"until(() => {heights}.every((spare) => spare >= 0 && spare < 9))")
    clocks = "all('iframe').map((frame) => frame.contentDocument.querySelector('output').textContent)"
    page.value("all('iframe').map((frame) => frame.contentDocument.querySelector('.controls button').click())")
    page.value(f"until(() => {clocks}.some((text) => Number(text) > 0))")
    assert len(page.value(clocks)) == 2
