"""Classes, enumerations, dataclasses and named tuples."""
# ruff: noqa

import abc
import collections
import dataclasses
import enum
import functools
import itertools
import types
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Optional


class State(enum.Enum):
    IDLE = enum.auto()
    BUSY = enum.auto()
    WORKING = BUSY

    def following(self):
        return State.BUSY if self is State.IDLE else State.IDLE


class Level(enum.IntEnum):
    LOW, HIGH = 1, 5


class Size(enum.Enum):
    SMALL, LARGE = (1, "s"), (4, "l")

    def __init__(self, slots, letter):
        self.slots, self.letter = slots, letter

    def __str__(self):
        return self.letter


@dataclass(order=True)
class Task:
    priority: int
    name: str = field(compare=False, default="task")
    notes: list = field(default_factory=list, repr=False)
    done: Optional[float] = None
    made: ClassVar[int] = 0

    def __post_init__(self):
        Task.made += 1


@dataclass
class Urgent(Task):
    level: Level = Level.HIGH
    number: int = field(default_factory=itertools.count().__next__)


@dataclass(frozen=True, slots=True)
class Cell:
    row: int
    column: int = 0


class Trip(NamedTuple):
    start: int
    end: float = 9.5

    def length(self):
        return self.end - self.start


Point = collections.namedtuple("Point", "x y")


class Machine(abc.ABC):
    count, rate = 0, 1

    def __init__(self, name):
        type(self).count += 1
        self.name, self.job, self.__wear = name, None, 0

    @abc.abstractmethod
    def speed(self): ...

    @property
    def wear(self):
        return self.__wear

    @wear.setter
    def wear(self, value):
        self.__wear = min(value, 10)

    @classmethod
    def named(cls, number):
        return cls(f"{cls.__name__}-{number}")

    @staticmethod
    def cost(hours, rate=2):
        return hours * rate

    @functools.cached_property
    def label(self):
        print("labelling")
        return self.name.lower()


class Lathe(Machine):
    def speed(self):
        return self.rate


class Logged:
    def speed(self):
        print("asked", self.name)
        return super().speed() * 2


class Press(Logged, Lathe):
    rate = 2.5

    def __init__(self, name, *, force=3):
        super().__init__(name)
        self.__wear, self.force = "its own", force


@functools.total_ordering
class Money:
    __slots__ = ("cents",)

    def __init__(self, cents):
        self.cents = cents

    def __add__(self, other):
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other):
        return Money(self.cents + other)

    def __neg__(self):
        return Money(-self.cents)

    def __eq__(self, other):
        return isinstance(other, Money) and self.cents == other.cents

    def __lt__(self, other):
        return self.cents < other.cents

    def __hash__(self):
        return hash(self.cents)

    def __bool__(self):
        return self.cents != 0

    def __repr__(self):
        return f"${self.cents / 100:.2f}"


class Shelf:
    def __init__(self):
        self.things = {}

    def __len__(self):
        return len(self.things)

    def __getitem__(self, key):
        return self.things[key]

    def __setitem__(self, key, value):
        self.things[key] = value

    def __iter__(self):
        yield from self.things

    def __call__(self, times):
        return len(self) * times


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


class Gauge:
    def __init__(self):
        self.level = 1
        self.history = []

    def _set(self, level):
        print(level, hasattr(self, "history"))

    level = property(None, _set)


class Log(list):
    def append(self, item):
        super().append((len(self), item))


class Tally(dict):
    def __missing__(self, key):
        return -1


kept, old = [], Lathe("old")
settings = types.SimpleNamespace(rate=2)


def case_enumerations(env):
    state = State.IDLE
    for size in Size:
        yield env.timeout(size.slots)
        state = state.following()
        print(state, repr(state), state.name, state.value, state == State.WORKING, size, f"{size:>3}", size.value)
    for level in Level:
        print(level, f"{level} {level:03d} {level!r}", level + 1, level * 0.5, level > 2, [0, 1, 2, 3, 4, 5][level])
        kept.append({level: max(level, 3), state: Level(int(level))})
    print(State["BUSY"], State(1), len(State), list(State), sorted([Level.HIGH, Level.LOW]), state in (State.IDLE,))


def case_dataclasses(env):
    yield env.timeout(1)
    tasks = [Task(2), Task(1, "b", done=1.5), Task(priority=2, notes=[1])]
    tasks[0].notes.append("x")
    tasks[0].done = env.now
    print(tasks, tasks[0] == tasks[2], min(tasks).name, Urgent(1), Urgent(1) == Task(1), Task.made)
    cells = {Cell(n % 12, n % 2): n for n in range(30)}
    print(cells, Cell(1, 1) in cells)
    kept.extend([tasks, cells])


def case_named_tuples(env):
    yield env.timeout(1)
    trip, point = Trip(env.now), Point(y=2, x=[1])
    start, end = trip
    print(
        trip, trip.length(), trip._replace(end=3), trip._asdict(), point, point[0], trip == (start, end), trip._fields
    )
    kept.extend([trip, point, max(trip, Trip(1, 10))])


def case_inheritance(env):
    for machine in old, Lathe.named(1), Press.named(2), Press("p", force=1.5):
        yield env.timeout(machine.speed())
        machine.wear += 7
        machine.wear *= 2
        machine.rate += 1
        if machine.job is None and isinstance(machine, Logged):
            machine.job = machine.extra = Task(1)
        print(machine.label, machine.label, machine.wear, machine.cost(2), Machine.cost(1, rate=0.5), machine.count)
        print(
            type(machine).__name__, machine.__class__ is Lathe, hasattr(machine, "force"), getattr(machine, "extra", 0)
        )
        kept.append(machine)
    settings.rate *= 1.5
    kept.append(types.SimpleNamespace(b=1, a=settings))
    print(Machine.count, Lathe.count, Press.count, Lathe.rate)


def case_special_methods(env):
    yield env.timeout(1)
    purse = [Money(n) for n in (250, 0, 100, 250)]
    total = sum(purse)
    total += -purse[2]
    print(total, sorted(purse), purse.count(Money(250)), len(set(purse)), [bool(m) for m in purse], purse[0] != 250)
    print(purse[0] > purse[1], purse[0] <= purse[3], purse[1] >= purse[2], max(purse))
    shelf, log, tally = Shelf(), Log(), Tally(a=1)
    Gauge().level = 2
    print(bool(shelf))
    shelf["a"] = 1
    shelf["a"] += 1
    log.append("x")
    log += ["y"]
    print(list(shelf), "a" in shelf, shelf(3), list(Countdown(3)), log, tally["b"], tally.get("b"), tally)
    kept.extend([purse, shelf, log, tally])


class Partly(dict):
    def __iter__(self):
        return iter(self.keys())

    def keys(self):
        return ["a"]


@dataclasses.dataclass(unsafe_hash=True)
class Seat:
    row: int
    place: int = dataclasses.field(compare=False, hash=True)


def case_what_a_class_says_of_its_keys(env):
    yield env.timeout(1)
    print(dict(Partly(a=1, b=2)), len({Seat(1, 1), Seat(1, 2)}))
