"""Native implementations of the built-in classes and functions, and of the models' intrinsics.

Each is a host function that takes the interpreter state and then the call's values. A call that
does not match its signature is treated as opaque.
"""
