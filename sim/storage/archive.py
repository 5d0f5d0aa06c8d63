"""The container for policies and checkpoints: a NumPy .npz with a JSON header. It never holds a pickle."""

import io
import json
import os
import zipfile
from typing import Any

import numpy as np

from sim.errors import InputError
from sim.support.files import atomic_write


def write_archive(path: str | os.PathLike[str], kind: str, version: int, content: Any) -> None:
    """Save `content`: dicts, lists, numbers, strings and arrays, nested in any way."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise InputError(f"a {kind} can hold numbers, strings, lists, dicts and arrays, not {type(value).__name__}")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps({"format": f"sojourn {kind}", "version": version, "content": content}, default=set_aside)
    with atomic_write(path) as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def read_archive(path: str | os.PathLike[str], kind: str, version: int) -> Any:
    """Return the content of a file of this `kind`, written in format `version` or an earlier one."""
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such {kind} file")
    try:
        with zipfile.ZipFile(path) as archive:

            def member(name: str) -> np.ndarray:
                if archive.getinfo(f"{name}.npy").compress_type != zipfile.ZIP_STORED:
                    raise ValueError("compressed, so it could unpack to any size")
                # Reading the whole member first verifies its checksum.
                return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

            header = json.loads(
                member("header").tobytes(),
                object_hook=lambda item: member(item["$array"]) if "$array" in item else item,
            )
            found, written, content = header["format"], int(header["version"]), header["content"]
    except PermissionError:
        raise
    except Exception as error:  # zipfile, NumPy and json each have their own ways to reject damage
        raise InputError(f"{path} is damaged, or is not a Sojourn {kind} file") from error
    if found != f"sojourn {kind}":
        raise InputError(f"{path} is a {found}, not a {kind}")
    if written > version:
        raise InputError(f"{path} has format version {written}, and this Sojourn reads up to {version}: upgrade it")
    return content
