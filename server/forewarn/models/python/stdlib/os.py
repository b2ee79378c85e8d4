"""The parts of `os` that come from the platform. Checked on Python 3.11."""

from forewarn_model import (
    PLATFORM,
    Compiled,
    assume_unset,
    certainly,
    is_import_time,
    known,
    unknown,
)

if PLATFORM == "win32":
    import ntpath as path

    name = "nt"
else:
    import posixpath as path

    name = "posix"

sep = path.sep
altsep = path.altsep


# Suffixes of the identity and location variables that users commonly set.
_USER_SETTING_SUFFIXES = (
    *("KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIALS", "USER", "USERNAME", "ID", "NAME"),
    *("URL", "URI", "HOST", "PORT", "ENDPOINT", "REGION", "DSN", "PROJECT", "MODULE"),
    *("HOME", "PATH", "DIR", "ROOT", "FILE", "RANK", "DISPLAY"),
)


def _is_unset(key):
    """Return whether `key` is assumed unset: a developer flag that a library reads on import."""
    is_switch = (
        is_import_time()
        and known(key)
        and key.upper().rpartition("_")[2] not in _USER_SETTING_SUFFIXES
    )
    return is_switch and assume_unset(key)


def getenv(key, default=None):
    return default if _is_unset(key) else unknown(key)


class _Environment(Compiled):
    def get(self, key, default=None):
        return getenv(key, default)

    def __contains__(self, key):
        return False if _is_unset(key) else unknown(key, of=bool)

    def __getitem__(self, key):
        return unknown(key, of=str)

    def __setitem__(self, key, value):
        if certainly(not isinstance(value, str)):
            raise TypeError(f"str expected, not {type(value).__name__}")


environ = _Environment()


def fspath(path):
    if not known(path):
        return unknown(path)
    if isinstance(path, (str, bytes)):
        return path
    if not hasattr(type(path), "__fspath__"):
        raise TypeError(f"expected str, bytes or os.PathLike object, not {type(path).__name__}")
    return path.__fspath__()
