"""One module per protocol feature."""
