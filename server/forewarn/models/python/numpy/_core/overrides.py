"""The dispatcher that lets another library's arrays override a numpy function."""

from forewarn_model import certainly, invalidate, known, unknown

from numpy._model.conversion import is_plain


def array_function_dispatch(dispatcher=None, module=None, verify=True, docs_from_dispatcher=False):
    def decorate_function(implementation):
        if dispatcher is None:
            # Only for a call with `like=`.
            return unknown()

        def dispatch_call(*arguments, **options):
            if arguments and not is_plain(arguments[0]):
                return _call_with_foreign_array(implementation, arguments, options)
            return implementation(*arguments, **options)

        dispatch_call.__name__ = implementation.__name__
        dispatch_call.__wrapped__ = implementation
        return dispatch_call

    return decorate_function


def _call_with_foreign_array(implementation, arguments, options):
    kind = type(arguments[0])
    if certainly(hasattr(kind, "__array_function__")):
        invalidate(arguments, options)
        return unknown(*arguments)
    result = implementation(*arguments, **options)
    if known(kind):
        return result
    # The checks are assumed to apply to any array-like value, but the result is unknown.
    invalidate(result)
    return unknown(*arguments)


def array_function_from_dispatcher(implementation, module=None, **options):
    return lambda dispatcher: implementation


def finalize_array_function_like(public_api):
    return public_api


def set_array_function_like_doc(public_api):
    return public_api
