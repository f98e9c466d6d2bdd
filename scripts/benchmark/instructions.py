"""Give our kernels and the peers the same vector instructions: the widest that the processor has, or AVX2."""

import os
import sys

import faiss
from numba.core.registry import cpu_target
from numpy._core._multiarray_umath import __cpu_dispatch__, __cpu_features__
from threadpoolctl import threadpool_info

_HASWELL = "64bit avx avx2 bmi bmi2 cmov cx16 f16c fma lzcnt movbe popcnt sse sse2 sse3 sse4.1 sse4.2 ssse3 xsave"
_NUMPY_AVX512 = [name for name in __cpu_dispatch__ if name.startswith(("AVX512", "X86_V4"))]
_AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": ",".join(f"+{feature}" for feature in _HASWELL.split()),
    "FAISS_OPT_LEVEL": "avx2",  # for builds with a library for each level
    "FAISS_SIMD_LEVEL": "AVX2",  # for builds that choose as they run
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": " ".join(_NUMPY_AVX512),
}


def vector_target() -> str:
    """The widest vector instructions that the kernels are compiled for."""
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    names = {"+avx512f": "AVX-512", "+avx2": "AVX2", "+neon": "NEON"}
    return next((name for feature, name in names.items() if feature in features), "generic")


def _restart_under(environment: dict[str, str]) -> None:
    """Start this program again with some variables, unless it has them. Libraries read them only as they load."""
    if any(os.environ.get(name) != value for name, value in environment.items()):
        os.execve(sys.executable, sys.orig_argv, os.environ | environment)


def _blas_runs_as(core_type: str) -> bool:
    return all(pool.get("architecture") == core_type for pool in threadpool_info() if pool["user_api"] == "blas")


def use_widest() -> None:
    """Name the processor to OpenBLAS. The old one in faiss uses no AVX on a processor that it does not know."""
    if __cpu_features__.get("AVX2"):
        core_type = "SkylakeX" if __cpu_features__["AVX512_SKX"] else "Haswell"
        _restart_under({"OPENBLAS_CORETYPE": core_type})
        if not _blas_runs_as(core_type):
            print(f"Some BLAS does not run as {core_type}, so a peer may be slower than it could be.", file=sys.stderr)


def hold_to_avx2() -> None:
    """Hold us and the peers to AVX2, and check that all obeyed."""
    if not __cpu_features__.get("AVX2"):
        sys.exit("This processor has no AVX2. Leave out --avx2.")
    _restart_under(_AVX2_ONLY)
    obeyed = {
        "Numba": vector_target() == "AVX2",
        "NumPy": not any(__cpu_features__[name] for name in _NUMPY_AVX512),
        "faiss": "AVX512" not in faiss.get_compile_options(),
        "BLAS": _blas_runs_as("Haswell"),
    }
    if not all(obeyed.values()):
        sys.exit(f"Could not hold these to AVX2: {', '.join(name for name in obeyed if not obeyed[name])}.")
