"""Finds and loads the modules that an import names."""
