"""One scorer for each kind of dataset. Each module states its scoring rules."""
