"""The command line: a view of `service`."""
