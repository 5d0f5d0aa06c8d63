"""Card payment gateway: event.fail with try/except, event.callbacks, retries, a deque, a disabled logger."""

import logging
import random
import sys
from collections import Counter, deque

import simpy

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
SECONDS = 9_000 * SCALE
PAYMENTS_PER_SECOND = 26
CONNECTIONS = 8
MAX_ATTEMPTS = 3

log = logging.getLogger("gateway")
log.disabled = True


class BankError(Exception):
    pass


class Bank:
    def __init__(self, env, name, mean_latency):
        self.env = env
        self.name = name
        self.mean_latency = mean_latency
        self.error_rate = 0.02
        self.recent = deque(maxlen=25)
        self.replies = 0
        env.process(self.health())

    def health(self):
        while True:
            yield self.env.timeout(random.expovariate(1 / 75))
            self.error_rate = 0.6
            yield self.env.timeout(random.uniform(2, 11))
            self.error_rate = 0.02

    def authorise(self, amount):
        reply = self.env.event()
        reply.callbacks.append(self.note_reply)

        def answer(_):
            if random.random() < self.error_rate:
                reply.fail(BankError(f"{self.name} is unavailable"))
            else:
                reply.succeed(amount < random.uniform(60, 900))

        self.env.timeout(random.gammavariate(4, self.mean_latency / 4)).callbacks.append(answer)
        return reply

    def note_reply(self, reply):
        self.replies += 1
        self.recent.append(0 if reply.ok else 1)


class Gateway:
    def __init__(self, env, banks):
        self.env = env
        self.banks = banks
        self.pool = simpy.Resource(env, capacity=CONNECTIONS)
        self.outcomes = Counter()
        self.settled = 0
        self.latency = 0

    def tills(self):
        serial = 0
        while True:
            yield self.env.timeout(random.expovariate(PAYMENTS_PER_SECOND))
            serial += 1
            self.env.process(self.pay(f"txn-{serial}", round(random.lognormvariate(3.3, 0.9), 2)))

    def pay(self, reference, amount):
        began = self.env.now
        outcome = "abandoned"
        for attempt in range(MAX_ATTEMPTS):
            try:
                with self.pool.request() as connection:
                    yield connection
                    bank = min(self.banks, key=lambda b: sum(b.recent)) if attempt else random.choice(self.banks)
                    log.debug("%s goes to %s at %.3f", reference, bank.name, self.env.now)
                    approved = yield bank.authorise(amount)
            except BankError as error:
                log.warning(f"{reference} attempt {attempt + 1} failed: {error}")
                self.outcomes["errors"] += 1
                yield self.env.timeout(0.15 * 2**attempt * random.uniform(0.5, 1.5))
            else:
                outcome = "approved" if approved else "declined"
                break
        if outcome == "approved":
            self.settled += amount
        self.outcomes[outcome] += 1
        self.latency += self.env.now - began
        log.info(f"{reference} {outcome} for {amount:.2f}")


if __name__ == "__main__":
    random.seed(9127)
    env = simpy.Environment()
    banks = [Bank(env, "north", 0.18), Bank(env, "south", 0.23), Bank(env, "west", 0.27)]
    gateway = Gateway(env, banks)
    env.process(gateway.tills())
    env.run(until=SECONDS)

    print("outcomes:", sorted(gateway.outcomes.items()))
    print("replies:", {bank.name: bank.replies for bank in banks})
    print("settled:", repr(gateway.settled), "total latency:", repr(gateway.latency))
    print("next draw:", repr(random.random()))
