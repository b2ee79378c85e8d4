"""The SQLite index of sites and records, searchable by label and by message keys."""
