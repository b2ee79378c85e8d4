"""The abstract values of Rust."""
