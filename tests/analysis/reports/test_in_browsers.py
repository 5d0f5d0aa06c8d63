"""Pages, in real browsers."""

import base64
import re

import pytest
import simpy

import analysis
import sim
from examples.staffing import cap_queue, centre, take_all

NAME = "<b>A&B</b>"
CLOCK = "function draw(context, width, height, time, data) { window.drawn = data.name; }"


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    def flaky(env, staff):
        assert (staff, env.replication) != (5, 1), NAME
        centre(env, staff)

    folder, policies = tmp_path_factory.mktemp("report") / "<i>&", {NAME: take_all, "$^$": cap_queue}
    with pytest.warns(UserWarning, match="failed"):
        result = sim.experiment(flaky, policies, grid={"staff": [3, 5]}, until=60, replications=3, log=True, out=folder)
    replay = analysis.Replay(CLOCK, {"name": f"</script>{NAME}"}, 0, 10 / 3)
    result.page = analysis.report(result, views=[analysis.View(NAME, replay, NAME)])
    result.animation = analysis.write_page(
        folder / "alone.html", "", [analysis.animation(result.events.query("staff == 3"))]
    )
    return result


@pytest.mark.parametrize("width", [1200, 360])
def test_an_experiment_with_awkward_names(experiment, browse, width):
    page = browse(experiment.page, width)
    wanted = {NAME, "Failed replications", "Differences in cost", "cost against staff", "agents.queue", "Animation"}
    assert wanted <= set(page.texts("h2"))
    assert not page.texts("b") and page.value("document.title") == "Experiment: <i>&" and NAME in page.texts("td")
    assert page.value("drawn") == f"</script>{NAME}"
    assert page.value("all('img').every((image) => image.naturalWidth > 0)")
    assert page.value("document.documentElement.scrollWidth") <= width
    assert page.value("performance.getEntriesByType('resource').length") == 0
    images = [base64.b64decode(text) for text in re.findall(r'base64,([^"]+)', experiment.page.read_text())]
    assert any(b"&lt;b&gt;A&amp;B&lt;/b&gt;" in image for image in images)


def test_a_table_sorts_and_keeps_its_names_in_sight(browse, tmp_path):
    import pandas as pd

    costs = [sim.Interval(1200, 30), float("nan"), -5.0, float("inf"), 90.0]
    table = pd.DataFrame({"name": list("abcde"), "cost": costs} | {f"column {n}": [1e6] * 5 for n in range(9)})
    page = browse(analysis.write_page(tmp_path / "page.html", "", [analysis.View("", table)]), 360)
    for order in "ceadb", "daecb", "abcde":
        page.click("th:nth-child(2)")
        assert "".join(page.texts("td:first-child")) == order
    assert page.texts("td:nth-child(2)") == ["1,200 ± 30", "—", "-5", "∞", "90"]
    assert re.fullmatch(r"[6-9] more columns →", page.texts(".more")[0])
    left = page.value("one('td').getBoundingClientRect().left")
    page.value("(one('.scroll').scrollLeft = 5000, until(() => !one('.more').textContent.trim()))")
    assert page.value("one('td').getBoundingClientRect().left") == left


def test_the_player_starts_again_from_the_end_and_survives_back(experiment, browse):
    page = browse(experiment.page)
    page.set("input", "control.max")
    page.click(".replay button")
    page.value("until(() => 0 < one('input').value && one('input').value < 1)")
    assert page.texts(".replay button")[0] == "Pause"
    page.click(".replay button")
    page.set("input", 2)
    browse(experiment.animation).back()
    assert page.value("Number(one('input').value)") == float(page.texts("output")[0])


@pytest.mark.parametrize("width", [1200, 360])
def test_two_policies_play_side_by_side_as_the_log_has_them(experiment, browse, width):
    page, events = browse(experiment.animation, width), experiment.events.query("staff == 3 and replication == 0")
    for now in 17.3, 45.1:
        page.set("input", now)
        captions = [re.match(r"(\d+) waiting, (\d+) busy", text) for text in page.drawn()]
        levels = events[events.time <= now].groupby(["policy", "event"], observed=True).value.last()
        expected = [(levels[name, "agents.queue"], levels[name, "agents.busy"]) for name in (NAME, "$^$")]
        assert [tuple(map(int, caption.groups())) for caption in captions if caption] == expected

    waits = analysis.durations(events[events.policy == NAME], "called", "answered").fillna({"end": events.time.max()})
    longest = waits.entity[(waits.end - waits.start).idxmax()]
    page.set("select[title='Longest waits']", 1)
    assert page.texts(".history strong") == [f"Entity {longest}"] * 2
    assert page.value("Number(one('input').value)") > waits.start[waits.entity == longest].item()

    key, *spot = page.value("one('.replay').player.panels[0].targets[0]")[:3]
    page.click("canvas", spot)
    assert page.texts(".history strong")[0] == f"Entity {key}"
    assert f"{waits.start[waits.entity == int(key)].item():.1f} called" in page.texts(".history li")


def test_a_crowded_box_keeps_all_its_figures(browse, tmp_path):
    def visit(env, desk):
        with desk.request() as turn:
            if turn in (yield turn | env.timeout(1 + (len(desk.queue) > 1500) * 9)):
                yield env.timeout(9)

    def model(env, size):
        sim.watch(env, "desk", desk := simpy.Resource(env, size))
        sim.watch(env, "spare", spare := simpy.Resource(env))
        for place in [desk] * 1700 + [spare]:
            env.process(visit(env, place))

    result = sim.experiment(model, grid={"size": [100]}, until=20, replications=1, log=True, engine="native")
    view = analysis.animation(result, layout={"desk": (0, 0), "spare": (1, 0)})
    page = browse(analysis.write_page(tmp_path / "page.html", "", [view]), 420)
    page.set("input", 5)
    assert {"100 waiting, 100 busy", "1,500 gave up"} <= set(page.drawn())
