"""The functions that the models declare without a body."""
