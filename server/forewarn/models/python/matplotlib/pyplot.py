"""Figures and axes come from a backend that is chosen at run time. Checked on matplotlib 3.11."""

from forewarn_model import certainly, create_opaque_instance, is_name_mentioned, unknown
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.pyplot import subplots as real_subplots


def _create_exact_instance(cls):
    """Return an opaque instance of `cls`, or unknown if the program may request a subclass."""
    words = ("projection", "polar", "FigureClass", "axes_class", "mpl_toolkits", "cartopy")
    return (
        unknown()
        if any([is_name_mentioned(word, here=True) for word in words])
        else create_opaque_instance(cls)
    )


def figure(num=None, figsize=None, dpi=None):
    return _create_exact_instance(Figure)


def gcf():
    return _create_exact_instance(Figure)


def gca():
    return _create_exact_instance(Axes)


def subplots(nrows=1, ncols=1, **options):
    if certainly(nrows == 1 and ncols == 1) and certainly(set(options) <= {"figsize", "dpi"}):
        return _create_exact_instance(Figure), _create_exact_instance(Axes)
    return real_subplots(nrows, ncols, **options)
