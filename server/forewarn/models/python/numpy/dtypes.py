"""The classes of dtypes, which compiled code adds to this module."""

from forewarn_model import unknown


def __getattr__(name):
    return unknown()
