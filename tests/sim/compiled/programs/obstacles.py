"""What is refused. Each line that has to be named says what its reason must hold."""
# ruff: noqa

import collections
import json
import time

DEBUG = False


class Name(str):
    pass


name = Name("n")


def helper(values):
    return json.loads(values)  # refused: loads


class Key:
    def __init__(self):
        self.name = "a"

    def __hash__(self):
        return hash(self.name)

    def rename(self):  # refused: __hash__
        self.name = "b"


def after_the_run(process):
    return process._generator.gi_frame  # refused: gi_frame


def tidy():
    try:
        yield 1  # refused: finally
    finally:
        print("closed")


def case_obstacles(env):
    yield env.timeout(1)
    next(iter({Key(): 1})).rename()
    time.sleep(0)  # refused: sleep
    for each in collections.deque([1]):
        yield env.timeout(each)  # refused: list(
    print(helper([1]))
    print(env.active_process.target)  # refused: target
    print(len(name))  # refused: derived from str
    print(next(tidy()))
    print(type(map(abs, [1])))  # refused: map
    if DEBUG:
        print(open("nothing").read())
