"""The sentinel for an omitted argument, which the real class keeps in a class variable."""


class _NoValueType:
    def __repr__(self):
        return "<no value>"


_NoValue = _NoValueType()
