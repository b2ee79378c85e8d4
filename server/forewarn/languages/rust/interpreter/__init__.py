"""The abstract interpreter of Rust."""
