"""Warnings are assumed not to be configured as errors."""

from forewarn_model import unknown


def warn(*arguments, **options):
    pass


warn_explicit = simplefilter = filterwarnings = warn


class catch_warnings:
    def __init__(self, **options):
        self._entered = False

    def __enter__(self):
        self._entered = True
        return unknown()

    def __exit__(self, *details):
        pass


def deprecated(message, **options):
    return lambda decorated: decorated
