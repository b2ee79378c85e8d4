"""Diagnostics from the output of real runs."""
