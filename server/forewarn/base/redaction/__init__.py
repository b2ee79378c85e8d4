"""Detection and redaction of credentials in text."""
