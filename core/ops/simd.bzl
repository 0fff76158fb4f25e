"""Compiler options for files that hold Highway kernels."""

SIMD_COPTS = [
    # Unoptimised Highway code is slower than a scalar loop.
    "-O2",
    # Each instruction set costs a compilation. This leaves AVX-512, AVX2 and plain x86-64.
    "-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)",
]
