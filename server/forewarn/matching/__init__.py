"""Matches an error message to the templates of raise sites and records."""
