"""The module that the real package imports inside a `try`."""

import numpy._core.multiarray as multiarray
