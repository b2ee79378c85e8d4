"""Converts terminal text to traces: a prefilter, a normalizer, then one parser per format."""
