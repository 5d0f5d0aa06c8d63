"""Models of the kinds that SimPy's documentation teaches. Each runs unchanged on both engines."""

import simpy

import sim


def bank(env):
    """Customers give up if the counter takes too long."""
    counter = simpy.Resource(env, 1)

    def customer(number):
        arrived = env.now
        with counter.request() as turn:
            results = yield turn | env.timeout(env.stream("patience").uniform(1, 3))
            if turn in results:
                yield env.timeout(env.stream("service").exponential(1.2))
                env.emit("served", number, env.now - arrived)
            else:
                env.emit("reneged", number, env.now - arrived)

    def source():
        number = 0
        while True:
            env.process(customer(number))
            number += 1
            yield env.timeout(env.stream("arrivals").exponential(1.0))

    env.process(source())


class CarWash:
    """A car holds a bay while it waits for a process of its own, the wash."""

    def __init__(self, env):
        self.env, self.bays = env, simpy.Resource(env, 2)
        env.process(self.arrivals())

    def wash(self):
        yield self.env.timeout(5)
        return self.env.stream("dirt").integers(50, 100)

    def car(self, number):
        with self.bays.request() as bay:
            yield bay
            removed = yield self.env.process(self.wash())
        self.env.emit("washed", number, removed)

    def arrivals(self):
        for number in range(10**9):
            yield self.env.timeout(self.env.stream("arrivals").integers(1, 6))
            self.env.process(self.car(number))


class Lathe:
    """It makes parts until it breaks down, and then takes the mechanic away from less urgent work."""

    def __init__(self, env, number, mechanic):
        self.env, self.number, self.parts, self.broken = env, number, 0, False
        self.process = env.process(self.work(mechanic))
        env.process(self.break_down())

    def work(self, mechanic):
        while True:
            left = max(self.env.stream("parts", self.number).normal(10, 2), 1)
            while left:
                started = self.env.now
                try:
                    yield self.env.timeout(left)
                    left = 0
                except simpy.Interrupt:
                    self.broken, left = True, max(left - (self.env.now - started), 0)
                    with mechanic.request(priority=1) as turn:
                        yield turn
                        yield self.env.timeout(20)
                    self.broken = False
            self.parts += 1
            self.env.emit("made", self.number, self.parts)

    def break_down(self):
        while True:
            yield self.env.timeout(self.env.stream("failures", self.number).exponential(300))
            if not self.broken:
                self.process.interrupt()


def odd_jobs(env, mechanic):
    while True:
        with mechanic.request(priority=2) as turn:
            yield turn
            try:
                yield env.timeout(30)
                env.emit("odd job")
            except simpy.Interrupt as interrupt:
                env.emit("called away", value=env.now - interrupt.cause.usage_since)


def machine_shop(env):
    mechanic = simpy.PreemptiveResource(env, 1)
    for number in range(10):
        Lathe(env, number, mechanic)
    env.process(odd_jobs(env, mechanic))


def fuel_station(env):
    """Cars draw from one tank, and a lorry fills it when it runs low."""
    pumps, tank = simpy.Resource(env, 2), simpy.Container(env, 200, init=200)

    def car():
        with pumps.request() as pump:
            yield pump
            litres = env.stream("litres").uniform(25, 45)
            yield tank.get(litres)
            yield env.timeout(litres / 2)
        env.emit("filled", value=litres, left=tank.level)

    def lorry():
        yield env.timeout(300)
        yield tank.put(tank.capacity - tank.level)

    def attendant():
        while True:
            if tank.level < 0.25 * tank.capacity:
                yield env.process(lorry())
            yield env.timeout(10)

    def cars():
        while True:
            yield env.timeout(env.stream("arrivals").integers(30, 300))
            env.process(car())

    env.process(attendant())
    env.process(cars())


def cable(env):
    """Messages reach the far end after a delay."""
    far_end = simpy.Store(env)

    def carry(message):
        yield env.timeout(10)
        far_end.put(message)

    def sender():
        while True:
            yield env.timeout(env.stream("gaps").integers(1, 9))
            env.process(carry(("ping", env.now)))

    def receiver():
        while True:
            word, sent = yield far_end.get()
            env.emit(word, value=env.now - sent)

    env.process(sender())
    env.process(receiver())


MODELS = [bank, CarWash, machine_shop, fuel_station, cable]

if __name__ == "__main__":
    for model in MODELS:
        print(f"{model.__name__}: {len(sim.check(model, until=5000).events)} events, the same on both engines")
