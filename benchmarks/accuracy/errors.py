"""The exception that the accuracy commands report without a traceback."""


class BenchmarkError(Exception):
    """A dataset cannot be prepared, or forewarn's output cannot be scored."""
