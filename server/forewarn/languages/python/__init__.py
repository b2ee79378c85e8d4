"""Python support: environment discovery, raise site extraction and abstract interpretation."""
