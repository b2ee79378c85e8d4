"""The built-in functions that are simplest to model in Python. Checked on Python 3.11."""

from forewarn_model import known, unknown


def map(function, *iterables):
    return (function(*arguments) for arguments in zip(*iterables))


def filter(function, iterable):
    if function is None:
        return (item for item in iterable if item)
    return (item for item in iterable if function(item))


def open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **options):
    if known(mode) and isinstance(mode, str):
        if not set(mode) <= set("axrwb+t") or len(set(mode)) < len(mode):
            raise ValueError(f"invalid mode: {mode!r}")
        if "b" in mode and "t" in mode:
            raise ValueError("can't have text and binary mode at once")
        if len(set(mode) & set("axrw")) > 1:
            raise ValueError("must have exactly one of create/read/write/append mode")
        if "b" in mode and encoding is not None:
            raise ValueError("binary mode doesn't take an encoding argument")
        if "b" in mode and errors is not None:
            raise ValueError("binary mode doesn't take an errors argument")
        if "b" in mode and newline is not None:
            raise ValueError("binary mode doesn't take a newline argument")
    return unknown(file)


def exit(code=None):
    raise SystemExit(code)


quit = exit


class sentinel:
    """New in Python 3.15."""

    def __init__(self, name, **options):
        self.__name__ = name
