"""The attributes of `sys` that the environment determines. Checked on Python 3.11."""

from forewarn_model import PLATFORM, PYTHON_VERSION, Compiled, unknown


class _VersionInfo(tuple):
    major, minor, micro = PYTHON_VERSION
    releaselevel = "final"


class _Implementation(Compiled):
    name = "cpython"


class _FloatInfo(Compiled):
    max = 1.7976931348623157e308
    min = 2.2250738585072014e-308
    epsilon = 2.220446049250313e-16


version_info = _VersionInfo((*PYTHON_VERSION, "final", 0))
implementation = _Implementation()
float_info = _FloatInfo()
platform = PLATFORM
maxsize = 2**63 - 1
modules = unknown()
argv = unknown()
path = unknown()


def exit(status=None):
    raise SystemExit(status)


def intern(string):
    return string


def audit(*arguments):
    pass
