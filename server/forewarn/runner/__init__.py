"""Runs a command, copies its output, and stores its failures for a server."""
