"""The scorer table is filled with unknown values: only its keys matter, and steps are saved."""

from forewarn_model import is_import_time, unknown
from sklearn.metrics._scorer import make_scorer as real_make_scorer


def make_scorer(*arguments, **options):
    return unknown() if is_import_time() else real_make_scorer(*arguments, **options)
