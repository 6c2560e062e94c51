"""Only a function that Python calls is optimised and turned into machine code.

Numba does both for every function, together with all that it calls, and so again at each level on the way up.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult, compile_result

from uno_env._jit.indexing import UnsignedIndexing


class Part(JITCodeLibrary):  # type: ignore[misc]
    """A function and all that it calls, as LLVM code to link into others."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def serialize_using_object_code(self) -> bytes:
        return bytes(self._final_module.as_bitcode())


class Whole(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Once. Numba has a first round too, to remove reference counts, and our code has none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class Compiler(UnsignedIndexing):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.flags.no_compile = is_part = state.flags.no_cpython_wrapper
        state.library = (Part if is_part else Whole)(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


def rebuilt(context: Any, code: Any, description: Any, environment: Any, signature: Any, *rest: Any) -> Any:
    """From what `CompileResult._reduce` gave, for a part or for machine code."""
    if not isinstance(code, bytes):
        return CompileResult._rebuild(context, code, description, environment, signature, *rest)
    part = Part(context.codegen(), description.qualname)
    part._final_module, part._finalized = binding.parse_bitcode(code), True
    return compile_result(library=part, fndesc=description, signature=signature, objectmode=False)
