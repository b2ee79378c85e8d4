"""The long-lived processes in which the language server analyses code."""
