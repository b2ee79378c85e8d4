"""`forewarn records`: written explanations of errors."""
