"""The base of `.loc`, `.iloc`, `.at` and `.iat`."""


class NDFrameIndexerBase:
    def __init__(self, name, obj):
        self.name = name
        self.obj = obj

    @property
    def ndim(self):
        return self.obj.ndim
