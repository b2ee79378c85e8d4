"""The settings, which are kept in thread-local storage. Checked on scikit-learn 1.9."""

from forewarn_model import is_name_mentioned, unknown
from sklearn._config import _global_config


def get_config():
    if is_name_mentioned("set_config", here=True) or is_name_mentioned("config_context", here=True):
        return unknown()
    return dict(_global_config)


class config_context:
    def __init__(self, **settings):
        pass

    def __enter__(self):
        pass

    def __exit__(self, *details):
        pass
