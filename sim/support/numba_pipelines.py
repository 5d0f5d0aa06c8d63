"""Numba pipelines that optimise a tree of kernels once, at its root. Numba's own does so again at every level."""

import gc
from typing import Any

from numba.core import codegen, compiler

_ENTRY = "_ZN7cpython"  # how the name of an entry from Python begins


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Numba builds a pipeline even for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration and not function.name.startswith(_ENTRY):
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _InnerLibrary(_Library):
    """LLVM code for callers to link in. It never becomes machine code by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _RootLibrary(_Library):
    def add_ir_module(self, module: Any) -> None:
        """The entry from Python is long and only unpacks arguments, so optimising it gains nothing."""
        for function in module.functions:
            if function.name.startswith(_ENTRY):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class Inner(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = _InnerLibrary(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        result = super().compile_extra(function)
        handle: Any = [].copy  # Numba finds a callee by the identity of a built-in function; it is never called
        state.targetctx.insert_user_function(handle, result.fndesc, [result.library])
        return result._replace(entry_point=handle)


class Root(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _RootLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()  # compiling makes millions of objects, and searching them for garbage takes a tenth of the time
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
