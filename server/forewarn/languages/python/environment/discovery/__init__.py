"""Finds the Python environments that project and package managers create."""
