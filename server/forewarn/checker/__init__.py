"""What the checkers of all languages share."""
