"""Reports the statements of a saved file that the analysis skips because they do not parse."""

from __future__ import annotations

import sys

from forewarn.base.types import AnalysisWarning, Document
from forewarn.languages.python.syntax.parsing import parse_and_repair


def find_unparsed_source(document: Document) -> list[AnalysisWarning]:
    """Return a warning at the first such statement in `document`, if there is one."""
    if not (lines := parse_and_repair(document.text).unparsed_statements):
        return []
    detail = (
        "statements that are not valid Python {}.{}, which forewarn runs on, were not checked"
    ).format(*sys.version_info)
    return [AnalysisWarning("unchecked-source", detail, document.path, min(lines))]
