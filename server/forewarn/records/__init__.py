"""Written explanations of errors: their format, storage and synchronization."""
