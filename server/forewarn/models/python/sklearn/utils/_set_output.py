"""The subclass hook that wraps `transform`. The real one reads the class's `__dict__`."""

from forewarn_model import get_own_members, unknown
from sklearn.utils._set_output import _SetOutputMixin as _RealMixin
from sklearn.utils._set_output import _wrap_method_output


# A separate base, so that the real hook does not run for the model's own class.
class _WrappingHook:
    def __init_subclass__(cls, auto_wrap_output_keys=("transform",), **options):
        super(_RealMixin, cls).__init_subclass__(**options)
        cls._sklearn_auto_wrap_output_keys = unknown()
        if auto_wrap_output_keys and "transform" in auto_wrap_output_keys:
            members = get_own_members(cls)
            for name in ("transform", "fit_transform"):
                if name in members:
                    setattr(cls, name, _wrap_method_output(getattr(cls, name), "transform"))


class _SetOutputMixin(_WrappingHook, _RealMixin):
    pass
