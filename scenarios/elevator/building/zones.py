"""The floors that each car serves."""

import numbers
import re
from typing import Any

from sim import InputError

Zones = tuple[tuple[int, ...], ...]


def read_zones(serves: Any, cars: int, floors: int, main_entrance: int) -> Zones:
    """`serves` has an item for each car: a list of floors, or text such as "1, 12-20"."""
    if not isinstance(serves, list | tuple) or len(serves) != cars:
        raise InputError(f'serves needs the floors of each of the {cars} cars, as in ["1-11", "1, 12-20"]')
    zones = tuple(tuple(sorted(_floors_in(zone, floors))) for zone in serves)
    for car, zone in enumerate(zones, 1):
        if main_entrance not in zone or len(zone) < 2:
            raise InputError(f"car {car} must serve the main entrance, floor {main_entrance}, and some other floor")
    if unserved := set(range(1, floors + 1)).difference(*zones):
        raise InputError(f"no car serves floor {min(unserved)}")
    return zones


def _floors_in(zone: Any, floors: int) -> set[int]:
    if isinstance(zone, list | tuple | range):
        return set().union(*(_floors_in(part, floors) for part in zone))
    if isinstance(zone, str) and "," in zone:
        return _floors_in(zone.split(","), floors)
    text = f"{zone:g}" if isinstance(zone, numbers.Real) and not isinstance(zone, bool) else str(zone)
    ends = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\N{EN DASH}]\s*(\d{1,9})\s*)?", text)
    if not ends or not 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= floors:
        raise InputError(f"serves has {text.strip()!r}, which is not a floor or a range of floors from 1 to {floors}")
    return set(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
