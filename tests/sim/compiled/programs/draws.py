"""`random` gives the same draws, and is left in the same state."""
# ruff: noqa

import random
from random import expovariate

own = random.Random(5)


class Biased(random.Random):
    def coin(self):
        return self.random() < 0.7


biased = Biased(1)


def case_distributions(env):
    for source in random, own:
        for _ in range(40):
            yield env.timeout(expovariate(2))
            print(source.random(), source.uniform(1, 3), source.triangular(1, 5, 2), source.gauss(0, 1))
            print(source.normalvariate(5, 2), source.lognormvariate(0, 0.5), source.weibullvariate(1, 2))
            print(source.gammavariate(0.5, 1), source.gammavariate(3, 2), source.betavariate(2, 3))
            print(source.paretovariate(3), source.vonmisesvariate(1, 2), source.triangular())
        source.gauss(0, 1)


def case_choices(env):
    yield env.timeout(1)
    deck = list(range(40))
    for n in range(1, 30):
        print(own.randint(1, n), own.randrange(n), own.randrange(5, 99, n), own.getrandbits(2 * n), own.choice("abc"))
        print(own.choices(deck, k=2), own.choices("ab", [1, 2.5]), own.choices((1, None), cum_weights=(1, 4), k=2))
        print(own.sample(deck, n), own.sample(range(1000), 3), biased.coin(), biased.randint(0, 2**40))
    random.shuffle(deck)
    own.seed(len(deck))
    print(deck, own.random())
