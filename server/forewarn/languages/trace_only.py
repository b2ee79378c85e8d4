"""The languages whose traces forewarn reads, but whose source it does not analyse."""

from __future__ import annotations

import re

from forewarn.languages.failure_rules import FailureRules


class _GoFailureRules(FailureRules):
    source_suffixes = (".go",)
    omits_source_lines = True

    def is_log_statement(self, source: str) -> bool:
        # `go test` prints a failed test's notes just as it prints its errors.
        return bool(re.search(r"\.(?:Log|Logf|Skip|Skipf)\(", source))


class _JavaFailureRules(FailureRules):
    source_suffixes = (".java", ".kt", ".scala")


class _NodeFailureRules(FailureRules):
    source_suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx")


# By `Trace.language`.
TRACE_ONLY_RULES: dict[str, FailureRules] = {
    "go": _GoFailureRules(),
    "java": _JavaFailureRules(),
    "node": _NodeFailureRules(),
}
