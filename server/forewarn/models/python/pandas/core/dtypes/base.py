"""Registering a dtype returns its class unchanged."""


def register_extension_dtype(cls):
    return cls
