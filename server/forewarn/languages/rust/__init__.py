"""Rust support: Cargo environments, raise site extraction and evaluation."""
