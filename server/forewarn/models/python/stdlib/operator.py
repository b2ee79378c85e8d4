"""The pure-Python `operator` is read, except `index`, whose compiled error differs."""

from forewarn_model import index
