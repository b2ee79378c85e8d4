"""Patterns are compiled and matched by the host, where that is known to be fast."""

from re import error

from forewarn_model import compile_pattern, known

NOFLAG = 0
I = IGNORECASE = 2
L = LOCALE = 4
M = MULTILINE = 8
S = DOTALL = 16
U = UNICODE = 32
X = VERBOSE = 64
A = ASCII = 256
Pattern = type(compile_pattern("", 0))


def _compile(pattern, flags):
    compiled = compile_pattern(pattern, flags)
    if known(compiled) and isinstance(compiled, str):
        raise error(compiled)
    return compiled


def match(pattern, string, flags=0):
    # From Python 3.15 the real one calls a method that an older host lacks.
    return _compile(pattern, flags).match(string)
