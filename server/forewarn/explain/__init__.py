"""Turns traces into failures: the user's line, the raise site and its record."""
