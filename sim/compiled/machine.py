"""A program that has been loaded. Any number of runs may share it."""

import marshal
import threading
import types
from typing import Any

from sim.compiled.bridge.mirrors import Misfit
from sim.compiled.bridge.plans import Plan
from sim.compiled.bridge.references import followed
from sim.compiled.infer.summary import label_of
from sim.compiled.ir.layouts import GLOBALS
from sim.compiled.lower.linking import linked
from sim.compiled.symbols import address_of
from sim.support.code.origins import is_users
from sim.support.numba_generators import KERNEL_GENERATORS

ONE_AT_A_TIME = threading.RLock()  # for compiling and for copying, which keep state in modules and classes


class Machine:
    """It `lasts` if it has a call to Python that a replay could not undo."""

    def __init__(self, saved: bytes, things: list[Any]) -> None:
        described = marshal.loads(saved)
        self.plan: Any = Plan(described, things)
        self.things, self.sites, self.caught = things, described["sites"], set(described["caught"])
        self.guards = [(followed(names, things), name, label) for names, name, label in described["guards"]]
        self.lasts = any(type(site) is tuple and site[-1] for site in self.sites)
        self.guarded: list[Any] = []
        users = [one for one in things if type(one) is types.FunctionType and is_users(one.__code__.co_filename)]
        self.codes = [(function, function.__code__) for function in users]
        addresses = {name: address_of(name) for name in described["symbols"]}
        self.generators = KERNEL_GENERATORS if described["kernels"] else ()
        for symbol, kernel in described["kernels"].items():
            from sim.compiled.bridge import kernels

            addresses[symbol] = kernels.address_of(*followed(kernel, things))
        self.library = linked(described["code"], addresses, "enter", "registers")
        self.entry, self.registers = self.library["enter"], self.library["registers"]
        self.words = GLOBALS + described["global_words"]

    def check_guards(self) -> None:
        for function, code in self.codes:
            if function.__code__ is not code:  # as a notebook does when it reloads a module
                raise Misfit(f"{function.__qualname__} has been changed")
        present = [names.get(name) for names, name, _ in self.guards]
        if list(map(id, present)) != list(map(id, self.guarded)):
            for value, (_, name, label) in zip(present, self.guards, strict=True):
                if label_of(value) != label:
                    raise Misfit(f"{name} has been replaced")
            self.guarded = present

    def site(self, number: int) -> Any:
        """The reason for a trap; or a function, the types of its arguments, its keywords, its type, and if it lasts."""
        if type(site := self.sites[number]) is tuple:
            function, arguments, keywords, result, is_lasting = site
            arguments, result = [self.plan.types[place] for place in arguments], self.plan.types[result]
            site = self.sites[number] = [followed(function, self.things), arguments, keywords, result, is_lasting]
        return site

    def checked_functions(self) -> list[Any]:
        """Those left to Python that must be shown to share nothing with compiled code."""
        lasting = [self.site(number)[0] for number, site in enumerate(self.sites) if type(site) is not str and site[-1]]
        return [function for function in lasting if vars(function).keys().isdisjoint(("apart", "reaches"))]
