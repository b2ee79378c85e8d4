"""The operations on records: browse, add, create, remove, validate and sync."""
