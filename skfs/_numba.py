"""How numba compiles a kernel: in one piece, on a thread of its own, cached on disk.

This is the only module that imports numba, and it builds on numba's own classes.
"""

# numba's type stubs leave out the parts that are used here.
# mypy: disable-error-code="attr-defined, misc, assignment"

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from numba import config, njit, typeof, types, version_info
from numba.core import compiler
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate

from ._jit import POLICY, interpret, undisturbed

# Compiling in one piece relies on how numba's compiler works inside. Releases that it
# has not been tested with compile each inner kernel in numba's own, slower way.
_IN_ONE_PIECE = version_info.short <= (0, 68)
_KEPT: list[Any] = []  # those kernels, which their types do not keep alive


def dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Give the compiled form of ``function`` that Python calls."""
    if config.DISABLE_JIT:
        return function
    options = {"nopython": True, "no_cfunc_wrapper": True, **options}
    pipeline = _Compiler if _IN_ONE_PIECE else compiler.Compiler
    compiled = _Dispatcher(function, targetoptions=options, pipeline_class=pipeline)
    with suppress(RuntimeError):  # numba found no folder to write its cache to
        compiled._cache = _ForgivingCache(function)  # cache=True sets this to its own
    return compiled


class _Dispatcher(CPUDispatcher):
    def _compile_for_args(self, *arguments: Any) -> Any:
        """Give what to call for arguments of types that have no code in memory."""
        policy = POLICY.get()
        signature = tuple(map(self.typeof_pyval, arguments))
        on_disk = isinstance(self._cache, _ForgivingCache) and self._cache.holds(
            signature
        )
        if not on_disk:
            if not policy.compiles:
                return partial(interpret, self.py_func)
            policy.before_compiling()
        return undisturbed(super()._compile_for_args, *arguments)

    def add_overload(self, result: Any) -> None:
        # While numba builds such a tuple, Ctrl-C becomes a SystemError or a crash.
        returned = result.signature.return_type
        if isinstance(returned, types.BaseTuple) and not all(
            isinstance(part, types.Number | types.Boolean) for part in returned
        ):
            raise TypeError(
                f"The kernel {self.py_func.__name__} returns {returned} to Python, "
                "which is not safe from Ctrl-C. Have it fill arrays that it is given."
            )
        super().add_overload(result)


class _ForgivingCache(FunctionCache):
    """numba's cache on disk, whose faults cost a compilation and nothing more."""

    def holds(self, signature: Any) -> bool:
        with suppress(Exception):  # a damaged pickle can raise nearly anything
            key = self._index_key(signature, cpu_target.target_context.codegen())
            return key in self._cache_file._load_index()
        return False

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()  # empties the index, so that the next save mends it
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # a full disk, or an index that could not be mended
            super().save_overload(*arguments)


def subroutine(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Give the type by which other kernels call ``function``.

    numba would optimise it, turn it into machine code and wrap it for Python, anew
    for each constant argument, and then do most of that again inside each caller.
    """
    if not _IN_ONE_PIECE:
        _KEPT.append(njit(**options)(function))
        return typeof(_KEPT[-1])
    context = cpu_target.target_context

    @cache
    def translate(arguments: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        library = _Unoptimised(context.codegen(), function.__name__)
        typing = cpu_target.typing_context
        result = compiler.compile_extra(
            typing, context, function, arguments, None, flags, {}, library
        )
        context.insert_user_function(function, result.fndesc, [library])
        return result.signature

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return translate(tuple(map(types.unliteral, arguments)))

    return types.Function(Template)


class _Library(JITCodeLibrary):
    """LLVM code that is optimised once, as a whole."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _Unoptimised(_Library):
    """LLVM code that is only ever linked into a caller's."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
