"""What an episode records: typed columns, with no Python object per row."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

from sim.errors import ModelError
from sim.names import code_of


class Emitted(NamedTuple):
    """An event, as its subscribers receive it."""

    name: str
    time: float
    entity: int
    value: float
    fields: dict[str, float]


class EventLog:
    def __init__(self) -> None:
        self.time, self.event, self.entity, self.value = array("d"), array("q"), array("q"), array("d")
        # Most events have few extra fields, so these are kept sparse.
        self.field_row, self.field_name, self.field_value = array("q"), array("q"), array("d")

    def add(self, time: float, event: str, entity: int, value: float, fields: dict[str, float]) -> None:
        for name, number in fields.items():
            if name == "time" or name == "replication":
                raise ModelError(f"an event cannot have an extra field called '{name}': the log has that column")
            self.field_row.append(len(self.time))
            self.field_name.append(code_of(name))
            self.field_value.append(float(number))
        self.time.append(time)
        self.event.append(code_of(event))
        self.entity.append(entity)
        self.value.append(value)


class DecisionLog:
    def __init__(self) -> None:
        self.time, self.agent, self.action = array("d"), array("q"), array("q")
        self.cost, self.discount = array("d"), array("d")
        self.states, self.state_end = array("d"), array("q")  # all states, end to end

    def add(self, time: float, agent: str, state: Iterable[float], action: int, cost: float, discount: float) -> None:
        self.time.append(time)
        self.agent.append(code_of(agent))
        self.action.append(action)
        self.cost.append(cost)
        self.discount.append(discount)
        for part in state:
            self.states.append(float(part))
        self.state_end.append(len(self.states))
