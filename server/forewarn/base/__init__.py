"""Types and utilities that depend on nothing else in forewarn."""
