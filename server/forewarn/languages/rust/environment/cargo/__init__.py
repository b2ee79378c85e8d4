"""What Cargo would build, worked out from its files without running it."""
