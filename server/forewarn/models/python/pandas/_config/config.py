"""The options that determine dtypes are assumed to have their defaults until one is set."""

from forewarn_model import Compiled, certainly, concrete, is_name_mentioned, unknown
from pandas._model import IS_VERSION_3

_DEFAULTS = {
    ("future", "infer_string"): IS_VERSION_3,
    ("mode", "copy_on_write"): IS_VERSION_3,
    ("mode", "data_manager"): "block",
    ("future", "distinguish_nan_and_na"): False,
    ("future", "python_scalars"): False,
    ("mode", "string_storage"): "auto" if IS_VERSION_3 else unknown(),
}


# pandas accepts any substring of an option's name.
_OPTION_NAME_PARTS = ("future", "string", "_na", "scalars", "copy", "manager")


class _Options(Compiled):
    _immutable_fields = ("path", "are_defaults")

    def __init__(self, path):
        self.__dict__.update(path=path, are_defaults=True)

    def __getitem__(self, key):
        path = (*self.path, key)
        if certainly(path in (("future",), ("mode",))):
            return _Options(path)
        is_known = concrete(path) and certainly(_global_config.are_defaults)
        # Another file of the project may set it, by its full name or as an attribute.
        is_known = is_known and not is_name_mentioned(path[-1])
        return _DEFAULTS[path] if is_known and path in _DEFAULTS else unknown()

    def __setattr__(self, name, value):
        set_option(name)

    @property
    def future(self):
        return self["future"]

    @property
    def mode(self):
        return self["mode"]


options = _global_config = _Options(())


def _get_option(pat, silent=False):
    section, _, name = pat.partition(".")
    return _global_config[section][name]


def set_option(*arguments, **settings):
    for name in arguments[::2]:
        if (
            not concrete(name)
            or type(name) is not str
            or any(word in name for word in _OPTION_NAME_PARTS)
        ):
            _global_config.__dict__["are_defaults"] = False


class option_context(Compiled):
    def __init__(self, *arguments):
        set_option(*arguments)

    def __enter__(self):
        pass

    def __exit__(self, *error):
        pass
