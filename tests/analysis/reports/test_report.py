"""Pages, in a real browser."""

import base64
import re
import time

import pandas as pd
import pytest
from selenium.webdriver.support.ui import Select, WebDriverWait

import analysis
import sim
from examples.staffing import cap_queue, centre, take_all
from scenarios.reports import write_report

NAME = "<b>A&B</b>"
CLOCK = "function draw(context, width, height, time, data) { window.drawn = data.name; }"


def headings(page):
    return [heading.text for heading in page.find_elements("tag name", "h2")]


def picture(page):
    return page.execute_script("return document.querySelector('canvas').toDataURL()")


@pytest.mark.parametrize("width", [1200, 360])
def test_an_experiment_with_awkward_names(experiment_page, browse, width):
    page = browse(experiment_page, width)
    assert {NAME, "Failed replications", "Differences in cost", "cost against staff", "agents.queue"} <= set(
        headings(page)
    )
    assert not page.find_elements("tag name", "b") and page.title == "Experiment: <i>&"
    assert NAME in [cell.text for cell in page.find_elements("css selector", "#view-3 td")]
    assert page.execute_script("return drawn") == f"</script>{NAME}"
    assert page.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0
    images = [base64.b64decode(text) for text in re.findall(r'base64,([^"]+)', experiment_page.read_text())]
    assert any(b"&lt;b&gt;A&amp;B&lt;/b&gt;" in image for image in images)


@pytest.fixture(scope="module")
def experiment_page(tmp_path_factory):
    def flaky(env, staff):
        assert (staff, env.replication) != (5, 1), NAME
        centre(env, staff)

    folder = tmp_path_factory.mktemp("report") / "<i>&"
    with pytest.warns(UserWarning, match="failed"):
        sim.experiment(
            flaky,
            {NAME: take_all, "$^$": cap_queue},
            grid={"staff": [3, 5]},
            until=20,
            replications=3,
            log=True,
            out=folder,
        )
    replay = analysis.Replay(CLOCK, {"name": f"</script>{NAME}"}, 0, 10)
    return analysis.report(folder, views=[analysis.View(NAME, replay, NAME)])


def test_the_elevator_replay_and_its_controls(browse, tmp_path, capsys):
    from scenarios.cli.elevator.commands import app

    app(["run", "--controller", "huff", "--engine", "simpy", "--out", str(tmp_path)], standalone_mode=False)
    write_report(tmp_path)
    page = browse(tmp_path / "report.html")
    assert {"Replay", "Floor against time"} <= set(headings(page))
    button, bar, clock, speeds = (page.find_element("tag name", tag) for tag in ("button", "input", "output", "select"))

    def seconds_played(speed):
        Select(speeds).select_by_visible_text(speed)
        before, started = float(bar.get_attribute("value")), time.monotonic()
        button.click()
        assert button.text == "Pause"
        WebDriverWait(page, 20, 0.05).until(lambda _: float(bar.get_attribute("value")) > before + int(speed[:-1]) / 4)
        button.click()
        return float(bar.get_attribute("value")) - before, time.monotonic() - started

    opening = picture(page)
    simulated, real = seconds_played("2×")
    assert 0 < simulated <= 2 * real
    assert seconds_played("400×")[0] > 100
    paused = clock.text, picture(page)
    time.sleep(0.1)
    assert (clock.text, picture(page)) == paused and paused[1] != opening and button.text == "Play"

    bar.click()  # in its middle
    now, events = float(bar.get_attribute("value")), pd.read_parquet(tmp_path / "events.parquet")
    counts = events[events.time <= now].event.value_counts()
    spy = "const texts = []; CanvasRenderingContext2D.prototype.fillText = (text) => texts.push(text);"
    texts = page.execute_script(f"{spy} dispatchEvent(new Event('resize')); return texts")
    assert 1700 < now < 2000 and clock.text.startswith(f"00:{now // 60:.0f}")
    assert {f"{counts.arrive - counts.board} waiting", f"{counts.board - counts.alight} riding"} <= set(texts)
