"""What compiled code finds only while it runs. The run is replayed, and nothing shows that."""
# ruff: noqa

import copy
import logging
import random
import sys

import simpy

logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
seen, own = [], random.Random(1)


class Plain:
    pass


def busy(env):
    for n in range(3000):
        yield env.timeout(1)
        seen.append(own.randint(0, 9))
        print("a line that helps to fill the buffer, é", n, random.gauss(0, 1))
        if n % 1000 == 0:
            logging.info("at %d", n)


def case_a_large_integer(env):
    yield from busy(env)
    print(len(seen) ** 9)


def case_an_error_that_nothing_catches(env):
    yield from busy(env)
    seen[len(seen)] = 0


def case_a_message_that_only_python_has(env):
    yield env.timeout(1)
    try:
        seen.index(5)
    except ValueError as error:
        print(error)


def case_a_map_that_goes_on_after_an_error(env):
    yield env.timeout(1)
    shares = map(lambda n: 6 // n, [0, 2])
    try:
        next(shares)
    except ZeroDivisionError:
        print(list(shares))


def case_an_object_that_deepcopy_meets_twice(env):
    yield env.timeout(1)
    rows = copy.deepcopy([[0]] * 2)
    print(rows[0] is rows[1])


def case_the_order_of_a_set_that_was_made_from_others(env):
    yield env.timeout(1)
    print(list({1, 9} | {17, len(seen)}))


def case_an_address_that_is_shown(env):
    yield env.timeout(1)
    print(Plain(), env.timeout(1))


def case_keys_that_change_in_a_loop(env):
    yield env.timeout(1)
    table = {1: 1, 2: 2, 3: 3}
    for key in table:
        table[key + 10] = table.pop(key)
        print(key, list(table))


def case_a_name_that_an_except_has_unbound(env):
    while True:
        try:
            yield env.timeout(seen[0])
        except IndexError as error:
            break
    print(error)


def case_an_error_after_python_has_gone_on():
    def process():
        with simpy.Resource(env).request():
            yield env.timeout(2)
            print(1 / len(seen))

    env = simpy.Environment()
    env.process(process())
    env.run(until=1)
    while True:
        env.step()
