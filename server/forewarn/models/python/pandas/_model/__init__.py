"""pandas' compiled parts. Checked on pandas 3.1; its Python source is read unchanged."""

from pandas._version_meson import __version__

IS_VERSION_3 = __version__.startswith("3.")
