"""The analysis API that the command line and the language server use."""
