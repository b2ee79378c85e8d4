"""numpy's compiled core. Checked on numpy 2.4; numpy 1 has different promotion rules."""

from numpy.version import version

IS_MODELLED = version.startswith("2.")
