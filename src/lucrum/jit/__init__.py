"""Kernels: Python functions that Numba compiles ahead of time, and that run without it.

`decorators` marks them, `signatures` checks and packs their arguments, and `loading` calls their machine code. That
is found by `objects`, or else made by `building` in child processes, which run `compiler`.
"""
