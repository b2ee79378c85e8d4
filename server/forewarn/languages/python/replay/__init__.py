"""Replays the user's calls into libraries, instead of evaluating them again."""
