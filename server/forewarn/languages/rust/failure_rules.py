"""How Rust reports failures.

A trace may end at the user's `unwrap`, and an error prints under its variant's name, its type's
or none, so the defaults apply to both.
"""

from __future__ import annotations

import re

from forewarn.languages.failure_rules import FailureRules

# Many crates reuse these words in messages of their own.
_COMPILER_CHECK_PATTERN = (
    r"attempt to |index out of bounds: the len is |called `Option::unwrap|assertion (?:failed|`)"
)


class RustFailureRules(FailureRules):
    source_suffixes = (".rs",)
    is_native = True
    omits_source_lines = True
    # Printed before whatever `main` returns.
    error_labels = ("Error",)
    placeholder_formats = ((r"[\w.]+\.len\(\)", r"\d+"),)

    def is_raise_statement(self, source: str) -> bool:
        return bool(re.search(r"\b(?:panic|unreachable|todo|unimplemented|bail)!", source))

    def is_compiler_check(self, message: str) -> bool:
        return bool(re.match(_COMPILER_CHECK_PATTERN, message))

    def is_same_version(self, logged_path: str, installed_path: str) -> bool:
        # A crate's directory is named with its version.
        crate_root, _, relative_path = installed_path.replace("\\", "/").rpartition("/src/")
        crate_name = crate_root.rpartition("/")[2]
        return logged_path.replace("\\", "/").endswith(f"{crate_name}/src/{relative_path}")
