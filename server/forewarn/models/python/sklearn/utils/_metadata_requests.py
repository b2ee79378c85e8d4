"""The subclass hook that adds the `set_*_request` methods by introspection, and nothing else.

Public members that such a hook may set are unknown anyway. If it were opaque, the others would be
undecided too, such as `__sklearn_is_fitted__`.
"""

from sklearn.utils._metadata_requests import _MetadataRequester as _RealRequester


# A separate base, so that the real hook does not run for the model's own class.
class _RequesterHook:
    def __init_subclass__(cls, **options):
        super(_RealRequester, cls).__init_subclass__(**options)


class _MetadataRequester(_RequesterHook, _RealRequester):
    pass
