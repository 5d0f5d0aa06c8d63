"""Build the native engine. Without a C compiler this step is skipped, and models run on SimPy."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# A fused multiply and add rounds once where Python rounds twice.
FLAGS = [] if sys.platform == "win32" else ["-O2", "-g0", "-ffp-contract=off"]
DIRECTIVES = {"annotation_typing": False, "infer_types": True, "binding": False, "auto_pickle": False}
DIRECTIVES |= {"embedsignature": True, "embedsignature.format": "clinic"}  # for `inspect.signature`

declared = [path.with_suffix("") for path in sorted(Path("sim").rglob("*.pxd")) if path.with_suffix(".py").exists()]
extensions = cythonize(
    [
        Extension(
            ".".join(stem.parts),
            [f"{stem.as_posix()}.py"],
            define_macros=[("CYTHON_USE_TYPE_SPECS", "1")],  # so that their classes can be patched, as SimPy's can
            extra_compile_args=FLAGS,
        )
        for stem in declared
    ],
    compiler_directives=DIRECTIVES,
    build_dir="build",
    quiet=True,
)
for extension in extensions:
    extension.optional = True

setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
