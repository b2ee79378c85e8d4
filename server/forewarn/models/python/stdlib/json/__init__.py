"""A new encoder for each call, as the shared one could have been given another `default`."""

from json.encoder import JSONEncoder


class _DefaultEncoder:
    def encode(self, o):
        return JSONEncoder().encode(o)

    def iterencode(self, o):
        return JSONEncoder().iterencode(o)


_default_encoder = _DefaultEncoder()
