"""A translation depends on the user's locale, so only the untranslated text is shown."""

from forewarn_model import create_approximate_string, unknown


def gettext(message):
    return create_approximate_string(message)


def ngettext(singular, plural, n):
    return unknown(of=str)
