"""Evaluates a project file to produce findings, fixes and per-call raise summaries."""
