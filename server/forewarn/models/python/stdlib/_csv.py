"""The options of the compiled reader and writer. Checked on Python 3.11."""

from forewarn_model import invalidate, known, unknown


def reader(source, dialect="excel", **options):
    for name in ("delimiter", "quotechar", "escapechar"):
        character = options.get(name)
        if known(character) and isinstance(character, str) and len(character) > 1:
            raise TypeError(f'"{name}" must be a 1-character string')
    invalidate(source)
    return unknown()


writer = reader
