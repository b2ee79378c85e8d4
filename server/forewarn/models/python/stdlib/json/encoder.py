"""The encoder is read from its source, without cycle detection, which uses `id`."""

from json.encoder import _make_iterencode as real_make_iterencode


def _make_iterencode(markers, *options):
    return real_make_iterencode(None, *options)
