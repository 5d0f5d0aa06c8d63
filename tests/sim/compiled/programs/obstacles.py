"""What is refused. Each line that has to be named says what its reason must hold."""
# ruff: noqa

import json
import time

DEBUG = False


class Name(str):
    pass


name = Name("n")


def helper(values):
    return json.dumps(values)  # refused: dumps


def tidy():
    try:
        yield 1  # refused: finally
    finally:
        print("closed")


def case_obstacles(env):
    yield env.timeout(1)
    print(time.time())  # refused: time
    for each in {"a", "b"}:  # refused: sorted(
        print(each)
    print(helper([1]))
    print(env.active_process.target)  # refused: target
    print(len(name))  # refused: derived from str
    print(next(tidy()))
    print(type(map(abs, [1])))  # refused: map
    if DEBUG:
        print(open("nothing").read())
