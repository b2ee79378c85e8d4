"""Accuracy datasets, their scorers, and the commands that run them. See README.md."""
