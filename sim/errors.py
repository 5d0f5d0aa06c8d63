"""The errors that Sojourn raises on purpose. Each message names its cause."""


class SojournError(Exception):
    """Base of the errors below. The command line prints these as one line."""


class InputError(SojournError, ValueError):
    """An argument or a file cannot be used."""


class ModelError(SojournError, ValueError):
    """A model or a policy did something meaningless while it ran, such as charging a NaN cost."""


class Diverged(SojournError, ArithmeticError):
    """Learning broke down, and going on would only give a useless policy."""


class Unsupported(SojournError):
    """The compiled engine cannot run this exactly as SimPy would."""


class CheckFailed(SojournError, AssertionError):
    """A check that the user asked for found a fault."""
