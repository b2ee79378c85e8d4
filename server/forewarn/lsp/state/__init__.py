"""Open documents, options and projects."""
