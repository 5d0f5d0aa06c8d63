"""From LLVM text to machine code, and from that to addresses in this process."""

import functools
import itertools
import os
from typing import Any

import llvmlite
import llvmlite.binding as llvm

_library_numbers = itertools.count()


def linked(code: bytes, addresses: dict[str, int], *exported: str) -> Any:
    """It gives the address of each name that is `exported`, and the code is unloaded along with it."""
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    for name, address in addresses.items():
        builder.import_symbol(f"c.{name}", address)
    for name in exported:
        builder.export_symbol(name)
    return builder.link(_jit(), f"model{next(_library_numbers)}")


def target() -> object:
    """What machine code depends on, beside its text."""
    return _processor(), llvmlite.__version__, _speed_level()


def _speed_level() -> int:
    return 0 if os.environ.get("SOJOURN_OPT") == "0" else 2


@functools.cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if (triple := llvm.get_process_triple()).startswith("x86_64"):
        return triple, "x86-64-v2", ""  # wider registers only slow the zeroing of small objects
    return triple, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _target_machine() -> Any:
    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(
        name, features, opt=_speed_level(), reloc="pic", codemodel="small"
    )


@functools.cache
def _jit() -> Any:
    return llvm.create_lljit_compiler(_target_machine(), use_jit_link=True)


def machine_code(text: str) -> bytes:
    machine = _target_machine()
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=_speed_level())
    tuning.loop_unrolling = False  # the loops of a simulation are short, and unrolling them only takes time
    passes, first = llvm.create_pass_builder(machine, tuning), llvm.create_new_module_pass_manager()
    first.add_simplify_cfg_pass()
    first.add_always_inliner_pass()
    first.add_global_dead_code_eliminate_pass()
    first.add_simplify_cfg_pass()
    first.run(module, passes)
    if _speed_level():
        passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))
