"""Name, type and call resolution over Rust crates, modules and items."""
