"""Rust syntax: parsing, tokens, macro expansion and the lowered expression tree."""
