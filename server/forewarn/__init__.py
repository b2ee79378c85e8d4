"""A language server that knows how your dependencies fail."""

__version__ = "0.1.0"
