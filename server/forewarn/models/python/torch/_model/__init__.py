"""torch's compiled core. Checked on torch 2.13; see `docs/internals/models.md`.

The overlays next to this package bind these functions to the names that torch exports.
"""
