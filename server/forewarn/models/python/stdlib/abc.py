"""Abstract base classes. `isinstance` itself accounts for registration."""


class ABCMeta(type):
    def register(cls, subclass):
        return subclass


class ABC(metaclass=ABCMeta):
    pass


def abstractmethod(funcobj):
    return funcobj
