"""Extracts the panic and error sites in a crate's source, without name resolution."""
