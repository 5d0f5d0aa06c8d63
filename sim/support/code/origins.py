"""Whose code something is: the user's, a library's or Sojourn's."""

import functools
import os
import site
import sys
import types

OUR_PACKAGES = ("sim", "learners", "analysis", "scenarios")
HOME = os.path.normpath(os.path.join(os.path.abspath(__file__), *[os.pardir] * 4))


def package_of(module: str | None) -> str:
    return (module or "").partition(".")[0]


def is_ours(thing: object) -> bool:
    """Whether a function, or an object's class, is Sojourn's."""
    module = thing.__module__ if isinstance(thing, types.FunctionType) else type(thing).__module__
    return package_of(module) in OUR_PACKAGES and not is_users(getattr(sys.modules.get(module), "__file__", None))


@functools.cache
def is_users(file: str | None) -> bool:
    """Whether `file` is neither Python's, nor an installed package's, nor Sojourn's."""
    if not file or file.startswith("<frozen"):
        return False
    return not os.path.realpath(file).startswith(_library_folders())


@functools.cache
def _library_folders() -> tuple[str, ...]:
    libraries = [os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages()]
    libraries += [folder for folder in sys.path if os.path.basename(folder) == "site-packages"]  # as in a build by pip
    ours = [os.path.join(HOME, package) for package in OUR_PACKAGES]
    return tuple(os.path.realpath(folder) + os.sep for folder in [*libraries, *ours])
