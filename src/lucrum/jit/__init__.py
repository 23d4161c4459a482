"""Kernels: Python functions that Numba compiles ahead of time, and that run without it.

`decorators` marks them, `signatures` checks and packs their arguments, and `calling` runs their machine code. That
is found by `store`, or else made by `building` in child processes, which run `compiler`.
"""
