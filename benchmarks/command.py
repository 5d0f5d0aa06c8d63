"""Run a program as a user would, and measure it."""

import json
import os
import subprocess
import sys
import time
from typing import NamedTuple


class Measured(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def python(*arguments, cache=None):
    variables = os.environ | ({"SOJOURN_CACHE": str(cache)} if cache else {})
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], env=variables, text=True, stdout=subprocess.PIPE
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return Measured(output, time.perf_counter() - started, usage.ru_maxrss / 1024)


def sojourn(*arguments, cache=None):
    return python("-m", "scenarios.cli", *arguments, cache=cache)


def answer(*arguments, cache=None):
    """A command's JSON, with its `wall` time and its peak `megabytes`."""
    output, seconds, megabytes = sojourn(*arguments, "--json", cache=cache)
    return json.loads(output) | {"wall": seconds, "megabytes": megabytes}
