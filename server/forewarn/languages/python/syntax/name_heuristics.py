"""Every rule that infers semantics from the name of a function, method or file alone.

What the user defines is judged by its code wherever that can be found, so that a rename changes no
finding.
"""

from __future__ import annotations

import os
import re

_EXPECTS_FAILURE = re.compile(r"rais|suppress|xfail|expected_?fail|skip|throws|catch", re.I)
# Functions and markers that skip a test, and the hooks that run before one.
SKIP_FUNCTIONS = frozenset(
    "skip skipif skipIf skipUnless skipTest SkipTest importorskip xfail expectedFailure".split()
)
SETUP_FUNCTIONS = frozenset(
    "setUp setUpClass setUpModule setup_method setup_class setup_function setup_module".split()
)
# A helper that replaces an attribute with a test double.
MOCK_HELPER = re.compile(r"mock|stub|spy|patch_|_patch")

# A function whose purpose is to raise.
RAISING_FUNCTION = re.compile(
    r"(^|_)(raise|reraise|fail|error|abort|exit|throw|skip|xfail|die|fatal)"
)
# A function that marks a branch as unreachable, if it raises unconditionally.
UNREACHABLE_MARKER = re.compile(r"assert|unreach|never|impossible|panic|bail")
# An opaque context manager that may suppress an exception.
_SUPPRESSING_MANAGER = re.compile(
    r"rais|suppress|swallow|except|error|expect|fail|ignor|catch(?!_warn)|assert(?!_?\w*(warn|log))"
    r"|attempt|retry|trap|exit_?stack|subtest|cancel|move_on|instantiate",
    re.IGNORECASE,
)
# A library function that catches the exceptions of the function that it is given.
RECOVERING_CALLABLE = re.compile(
    r"retry|retries|backoff|flaky|fallback|circuit|catch(?!_warn)|suppress|raises|\.safe$", re.I
)
# Methods that store the exception of the function that they are given in a future.
FUTURE_FACTORIES = frozenset(
    "submit apply_async map_async starmap_async run_in_executor create_task ensure_future "
    "run_coroutine_threadsafe".split()
)
# Library functions that wait for other threads, tasks, signals or events.
BLOCKING_FUNCTIONS = frozenset(
    "sleep wait wait_for join result exception get acquire shutdown as_completed close "
    "run run_until_complete run_forever mainloop recv read readline select poll pause input "
    "kill raise_signal synchronize flush start".split()
)
# A method whose result has been converted or clamped, and so counts as checked.
CONVERSION_METHOD = re.compile(
    r"to|to_\w+|as_?\w+|type|type_as|cast|cl(amp|ip)\w*|float|double|int|long"
)

# Names whose value depends on the host. These patterns apply only to a library's names.
HOST_PROBE = re.compile(
    r"(?<!con)(?<!in)version|platform|available|supported|installed|find_spec|signature|getfullargspec"
    r"|^(os\.(name|uname|sep|path\.sep)|sys\.(implementation|byteorder|maxsize|modules)|shutil\.which)"
    r"|^(sysconfig|importlib\.metadata|pkg_resources|distro)\b|device_(count|capability)",
    re.IGNORECASE,
)
HOST_FLAG = re.compile(r"\b_*(is|has|have)_|\bis_?(win|mac|linux)|\bPY\d|_[gl](t|e|te)_?\d", re.I)
HOST_FLAG_FUNCTION = re.compile(r"\b_*(has|have)_|\bis_?(win|mac|linux|posix|pypy)", re.IGNORECASE)
VERSION_ATTRIBUTE = re.compile(r"(?<![a-z])version|platform", re.IGNORECASE)
# Whether a job is distributed depends on how it is launched, not on the host.
LAUNCH_STATE = re.compile(r"\bdistributed\b")
# A function whose result depends on the host if its argument does.
HOST_VALUE_CONVERSION = re.compile(
    r"int|float|str|bool|tuple|list|map|any|all|(re|operator)\.\w+|.*\.(parse|device)"
)
# An exception class that is caught in order to detect a feature.
PROBING_ERROR = re.compile(r"Import|NotFound(?<!FileNotFound)|AttributeError|NameError")


def expects_failure(name: str, *, is_defined_by_user: bool) -> bool:
    """Return whether an exception is expected under the callee or decorator `name`."""
    return not is_defined_by_user and bool(_EXPECTS_FAILURE.search(name))


def may_suppress_errors(name: str, *, is_defined_by_user: bool) -> bool:
    """Return whether the context manager `name`, which is empty if it has none, may suppress."""
    return not is_defined_by_user and (not name or bool(_SUPPRESSING_MANAGER.search(name)))


def is_test_function(name: str) -> bool:
    return name.startswith("test")


def is_test_file(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("test") or name.endswith("_test.py") or name == "conftest.py"


def is_thread_class(name: str) -> bool:
    return name.endswith("Thread")
