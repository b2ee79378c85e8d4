"""Extracts raise sites and their message templates from a Python package."""
