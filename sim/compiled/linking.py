"""From LLVM text to a function that Python can call."""

import ctypes
import functools
import itertools
import os
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from sim.compiled.emitter import ENTRY
from sim.support import code_cache as cache

_library_numbers = itertools.count()


class Library:
    """Loaded machine code. `enter(registers, n)` holds the GIL, and raises any exception that the code left set."""

    def __init__(self, text: str, addresses: dict[str, int]) -> None:
        level = 0 if os.environ.get("SOJOURN_OPT") == "0" else 2
        key = cache.key_of(text, _processor(), llvmlite.__version__, level)
        code = cache.load(key)
        if code is None:
            code = _compile(text, level)
            cache.save(key, code)
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY)
        for name, address in addresses.items():
            builder.import_symbol(f"c.{name}", address)
        self._loaded = builder.link(_jit(), f"model{next(_library_numbers)}")
        self.enter = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)(self._loaded[ENTRY])


@functools.cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target_machine(level: int = 2) -> Any:
    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(
        name, features, opt=level, reloc="pic", codemodel="small"
    )


@functools.cache
def _jit() -> Any:
    return llvm.create_lljit_compiler(_target_machine(), use_jit_link=True)


def _compile(text: str, level: int) -> bytes:
    machine = _target_machine(level)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_unrolling = False  # the loops of a simulation are short, and unrolling them only takes time
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    if not level:  # these two take little time, and make the code four times as fast
        cheap = llvm.create_new_module_pass_manager()
        cheap.add_sroa_pass()
        cheap.add_simplify_cfg_pass()
        cheap.run(module, passes)
    return bytes(machine.emit_object(module))
