"""A project's root, settings and files."""
