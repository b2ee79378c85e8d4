"""Level names, and logging calls, which change nothing and so leave their arguments known."""

from logging import Logger

from forewarn_model import Compiled, create_opaque_instance, known, unknown

_STANDARD = ("CRITICAL", "FATAL", "ERROR", "WARN", "WARNING", "INFO", "DEBUG", "NOTSET")


class _LevelNames(Compiled):
    """A program may add levels, but is assumed not to add the standard names in lower case."""

    def __contains__(self, name):
        if known(name) and isinstance(name, str) and name.upper() in _STANDARD:
            return name in _STANDARD
        return unknown(name, of=bool)


_nameToLevel = _LevelNames()


def debug(*arguments, **options):
    pass


info = warning = error = exception = critical = log = debug


class _QuietLogger(Logger):
    debug = info = warning = error = exception = critical = log = debug


def getLogger(name=None):
    return create_opaque_instance(_QuietLogger)
