"""Turns what the Rust interpreter observes into findings, fixes and call reports."""
