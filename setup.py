"""Build the native engine and the kernels. Either may fail: models then run on SimPy, and kernels compile when used."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py

# A fused multiply and add rounds once where Python rounds twice.
FLAGS = [] if sys.platform == "win32" else ["-O2", "-g0", "-ffp-contract=off"]
DIRECTIVES = {"annotation_typing": False, "infer_types": True, "binding": False, "auto_pickle": False}
DIRECTIVES |= {"embedsignature": True, "embedsignature.format": "clinic"}  # for `inspect.signature`
KERNELS = Path("sim/support/machine_code")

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
    nthreads=os.cpu_count() if sys.platform == "linux" else 0,  # elsewhere each worker would run this file again
)
for extension in extensions:
    extension.optional = True


class WithKernels(build_py):
    def run(self):
        super().run()
        if subprocess.call([sys.executable, "build_kernels.py"]):
            self.warn("some kernels were not built, so their first use will be slow")
        if not self.editable_mode and KERNELS.exists():
            shutil.rmtree(self.build_lib / KERNELS, ignore_errors=True)
            shutil.copytree(KERNELS, self.build_lib / KERNELS)


setup(ext_modules=extensions, cmdclass={"build_py": WithKernels}, options={"build_ext": {"parallel": os.cpu_count()}})
