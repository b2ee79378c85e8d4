"""Language-specific code, in one package per language."""
