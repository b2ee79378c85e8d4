"""Python environments and their packages, found by reading files."""
