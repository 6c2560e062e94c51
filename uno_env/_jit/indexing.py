"""Compiled code never counts an index from the end, so it need not test each one for a minus sign.

That test costs three or four instructions at every lookup. With `NUMBA_BOUNDSCHECK=1`, a negative index is an error.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonRewrites


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


def _is_indexing(node: Any) -> bool:
    if isinstance(node, ir.Expr):
        return node.op in ("getitem", "static_getitem")
    return isinstance(node, ir.SetItem | ir.StaticSetItem)


@register_pass(mutates_CFG=False, analysis_only=False)
class _MakeIndicesUnsigned(FunctionPass):  # type: ignore[misc]
    _name = "uno_env_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            if _is_indexing(node) and signature is not None and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]  # It refuses to replace an entry.
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class UnsignedIndexing(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_MakeIndicesUnsigned, NopythonRewrites)
        pipeline.finalize()
        return [pipeline]
