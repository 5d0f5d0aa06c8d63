"""Chromium and Firefox, each where it is installed, behind one client of the WebDriver BiDi protocol.

Firefox speaks it by itself, so it needs no geckodriver, which Debian does not have.
"""

import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

# So that it looks for no updates, and calls nobody.
FIREFOX_PREFERENCES = {"network.proxy.type": 1, "network.dns.disabled": True, "network.manage-offline-status": False}


class Browser:
    def __init__(self, address):
        import websocket

        self.socket = websocket.create_connection(address, 60, suppress_origin=True, http_no_proxy=["*"])
        self.numbers, self.complaints, self.tab = itertools.count(1), [], None

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": (number := next(self.numbers)), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            if message.get("method") == "log.entryAdded":
                self.complaints.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path, width=1200):
        if not self.tab:
            self.tab = self.send("browsingContext.create", type="tab")["context"]
            self.send("session.subscribe", events=["log.entryAdded"], contexts=[self.tab])
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": width, "height": 900})
        self.send("browsingContext.navigate", context=self.tab, url=Path(path).resolve().as_uri(), wait="complete")
        return self

    def value(self, expression):
        """`one` and `all` select elements, and `until` waits for a condition."""
        script = f"""(async () => {{
            const [one, all] = [(css) => document.querySelector(css), (css) => [...document.querySelectorAll(css)]];
            const until = async (met) => {{ while (!met()) await new Promise((go) => setTimeout(go, 20)); }};
            return JSON.stringify(await ({expression}) ?? null); }})()"""
        found = self.send("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True)
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return json.loads(found["result"]["value"])

    def back(self):
        """A script that is sent while the page is being replaced fails."""
        here = self.value("location.href")
        self.send("browsingContext.traverseHistory", context=self.tab, delta=-1)
        for _ in range(200):
            with contextlib.suppress(AssertionError):
                if self.value("document.readyState === 'complete' && location.href") not in (False, here):
                    return
            time.sleep(0.05)

    def texts(self, selector):
        return self.value(f"all({selector!r}).map((element) => element.textContent)")

    def click(self, selector, at=None):
        """With a real pointer, in the middle of an element or `at` some pixels from its corner."""
        self.value(f"one({selector!r}).scrollIntoView({{block: 'center'}})")
        box = self.value(f"one({selector!r}).getBoundingClientRect()")
        x, y = at or (box["width"] / 2, box["height"] / 2)
        move = {"type": "pointerMove", "x": round(box["x"] + x), "y": round(box["y"] + y)}
        steps = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.send("input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "0", "actions": steps}])

    def set(self, selector, value):
        """Move a bar, or choose from a menu."""
        events = "['input', 'change'].map((kind) => control.dispatchEvent(new Event(kind)))"
        self.value(f"((control) => (control.value = {value}, {events}))(one({selector!r}))")

    def drawn(self):
        """The text of one frame of each replay."""
        return self.value("""(() => {
            const [texts, brush] = [[], CanvasRenderingContext2D.prototype], { fillText } = brush;
            brush.fillText = (text) => texts.push(text);
            dispatchEvent(new Event('resize'));
            brush.fillText = fillText;
            return texts; })()""")


@contextlib.contextmanager
def chromium(_):
    from selenium import webdriver

    program, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not program or not driver:
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program, True
    quiet = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*quiet.split(), "disable-sync", "disable-dev-shm-usage"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield Browser(session.capabilities["webSocketUrl"])


@contextlib.contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, env=os.environ | {"HOME": str(profile)}) as run:
        try:
            address = next(found[0] for line in run.stderr if (found := re.search(r"ws://\S+", line)))
            (browser := Browser(f"{address}/session")).send("session.new", capabilities={})
            yield browser
        finally:
            run.terminate()


@pytest.fixture(scope="session", params=[chromium, firefox], ids=lambda start: start.__name__)
def any_browser(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("profile")) as browser:
        yield browser
        browser.socket.close()


@pytest.fixture
def browse(any_browser):
    """Open a page at some width. The test fails if the console has anything to say."""
    any_browser.complaints.clear()
    yield any_browser.open
    any_browser.value("0")
    assert any_browser.complaints == []
