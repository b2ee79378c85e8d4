"""The compiled classes that `types` obtains from sample instances."""

import sys

from forewarn_model import unknown

NoneType = type(None)
ModuleType = type(sys)


class SimpleNamespace:
    def __init__(self, /, **fields):
        self.__dict__.update(fields)

    def __eq__(self, other):
        return unknown(other, of=bool)
