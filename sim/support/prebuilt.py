"""Sojourn's own kernels are compiled when it is built, for a processor that is plain enough to be any user's."""

import functools
from pathlib import Path

import llvmlite.binding as llvm

FOLDER = Path(__file__).with_name("machine_code")
_X86_64_V3 = ("avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "popcnt", "sse4.2", "xsave")


@functools.cache
def common_processor() -> str:
    """LLVM's name for one whose code this machine can run. Most Intel and AMD processors since 2015 share one."""
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on this system
        return "generic"
    return "x86-64-v3" if all(map(features.get, _X86_64_V3)) else "generic"
