"""The abstract values of Python."""
