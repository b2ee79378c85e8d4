"""Names whose source is readable, but that are called too often to evaluate each time."""

from numpy._model.creation import errstate, finfo, full, iinfo, ones, ones_like, zeros_like
from numpy._model.scalars import False_, True_
