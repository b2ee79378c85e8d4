"""`match`."""

from __future__ import annotations

import ast

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, reduce_or
from forewarn.absint.values import Value
from forewarn.languages.python.domain.containers import List, Tuple
from forewarn.languages.python.domain.unknowns import Unknown
from forewarn.languages.python.domain.values import NONE, Const
from forewarn.languages.python.interpreter import (
    attributes,
    comparisons,
    conditions,
    expressions,
    invalidation,
    names,
    statements,
    type_relations,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils


def run_match(state: InterpreterState, node: ast.Match) -> None:
    subject = expressions.evaluate_expression(state, node.subject)

    def run_cases_from(index: int) -> Value:
        if index == len(node.cases):
            return NONE
        case = node.cases[index]

        def run_body() -> Value:
            return statements.execute_block(state, case.body)

        def run_remaining_cases() -> Value:
            return run_cases_from(index + 1)

        def run_guarded_body() -> Value:
            return (
                conditions.run_conditional(state, case.guard, run_body, run_remaining_cases)
                if case.guard
                else run_body()
            )

        matches = _match_pattern(state, case.pattern, subject)
        if matches is not MAYBE:
            return run_guarded_body() if matches is YES else run_remaining_cases()
        names.invalidate_names(state, ast_utils.find_stored_names(case.pattern))
        invalidation.invalidate_reachable(
            state, [subject] if ast_utils.find_stored_names(case.pattern) else []
        )
        conditions.get_truth_at(state, node.subject, Unknown(subject.origins))
        return conditions.fork_on_test(
            state, node.subject, subject.origins, run_guarded_body, run_remaining_cases
        )

    run_cases_from(0)


def _match_pattern(state: InterpreterState, pattern: ast.pattern, subject: Value) -> Truth:
    if isinstance(pattern, ast.MatchValue):
        return comparisons.is_equal(
            state, subject, expressions.evaluate_expression(state, pattern.value)
        )
    if isinstance(pattern, ast.MatchSingleton):
        return comparisons.is_identical(subject, Const(pattern.value))
    if isinstance(pattern, ast.MatchOr):
        return reduce_or(
            _match_pattern(state, subpattern, subject) for subpattern in pattern.patterns
        )
    if isinstance(pattern, ast.MatchAs):
        if pattern.name:
            names.assign_name(state, pattern.name, subject)
        return YES if pattern.pattern is None else _match_pattern(state, pattern.pattern, subject)
    if isinstance(pattern, ast.MatchClass):
        return _match_class_pattern(state, pattern, subject)
    if isinstance(subject, Const) and not isinstance(subject.value, range):
        return NO
    if isinstance(pattern, ast.MatchSequence) and isinstance(subject, (Tuple, List)):
        has_star = any(isinstance(subpattern, ast.MatchStar) for subpattern in pattern.patterns)
        if subject.items is not None and not has_star:
            if len(subject.items) != len(pattern.patterns):
                return NO
            pairs = zip(pattern.patterns, subject.items, strict=True)
            return reduce_and(_match_pattern(state, subpattern, item) for subpattern, item in pairs)
    return MAYBE


def _match_class_pattern(state: InterpreterState, pattern: ast.MatchClass, subject: Value) -> Truth:
    is_instance = type_relations.is_instance(
        state, subject, expressions.evaluate_expression(state, pattern.cls)
    )
    if is_instance is not YES:
        return is_instance
    if pattern.patterns:
        return MAYBE
    fields = [attributes.lookup_attribute(state, subject, name) for name in pattern.kwd_attrs]
    return reduce_and(
        NO
        if field is None
        else MAYBE
        if isinstance(field, Unknown)
        else _match_pattern(state, subpattern, field)
        for subpattern, field in zip(pattern.kwd_patterns, fields, strict=True)
    )
