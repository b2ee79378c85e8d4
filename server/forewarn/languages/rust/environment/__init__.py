"""Cargo projects and their dependencies, found by reading files."""
