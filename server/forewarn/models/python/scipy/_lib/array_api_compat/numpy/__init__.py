"""A vendored copy of the array API namespace over numpy."""

from numpy._model.namespace import *
from numpy._model.namespace import __getattr__
