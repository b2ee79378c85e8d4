"""Matching values against patterns."""

from __future__ import annotations

from dataclasses import dataclass, field

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, reduce_or, to_truth
from forewarn.languages.rust.domain.memory import enumerate_options
from forewarn.languages.rust.domain.values import (
    Bool,
    Constraint,
    MutableReference,
    Number,
    Place,
    Seq,
    Struct,
    Unknown,
    Value,
)
from forewarn.languages.rust.interpreter import coercion, comparisons
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics import path_resolution
from forewarn.languages.rust.semantics.items import RecordItem
from forewarn.languages.rust.semantics.types import UNKNOWN, Type
from forewarn.languages.rust.syntax import tree


@dataclass(slots=True)
class PatternMatch:
    truth: Truth = YES
    bindings: list[tuple[tree.Local, Value]] = field(default_factory=list)
    # One condition for each subpattern that may or may not match.
    undecided_conditions: list[Bool] = field(default_factory=list)

    @property
    def condition(self) -> Bool:
        if self.truth is not MAYBE:
            return Bool(self.truth)
        if_true = [
            constraint
            for condition in self.undecided_conditions
            for constraint in condition.if_true
        ]
        if_false = (
            self.undecided_conditions[0].if_false if len(self.undecided_conditions) == 1 else ()
        )
        return Bool(MAYBE, (), if_true, if_false)

    def add_condition(self, condition: Bool) -> None:
        self.truth = reduce_and((self.truth, condition.truth))
        if condition.truth is MAYBE:
            self.undecided_conditions.append(condition)

    def declare_bindings(self, state: InterpreterState) -> None:
        for local, value in self.bindings:
            state.memory.undo_log.write_slot(state.frame.variables, local.slot, value)


def bind_pattern(
    state: InterpreterState, pattern: tree.Pattern, value: Value, place: Place | None
) -> None:
    """Bind the variables of the irrefutable `pattern` to `value`."""
    if type(pattern) is tree.BindingPattern and not pattern.borrow and not pattern.inner:
        state.memory.undo_log.write_slot(state.frame.variables, pattern.local.slot, value)
    else:
        match_pattern(state, pattern, value, place).declare_bindings(state)


def match_pattern(
    state: InterpreterState, pattern: tree.Pattern, value: Value, place: Place | None
) -> PatternMatch:
    result = PatternMatch()
    _Matcher(state, result).match_value(pattern, value, place, "")
    return result


def resolve_record_path(state: InterpreterState, path: tree.Path) -> RecordItem | None:
    return state.query_cache.run_query(
        path_resolution.resolve_record, state.get_context(path.scope), path
    )


def combine_option_truths(value: Unknown, truths: list[Truth]) -> Bool:
    """Return a condition on `value`, given its truth for each of `value.options` in `truths`."""
    pairs = list(zip(value.options, truths, strict=True))
    if all(truth is truths[0] for truth in truths):
        return Bool(truths[0], value.origins)
    if_true: Constraint = value, tuple(option for option, truth in pairs if truth is not NO)
    if_false: Constraint = value, tuple(option for option, truth in pairs if truth is not YES)
    return Bool(MAYBE, value.origins, [if_true], [if_false])


class _Matcher:
    def __init__(self, state: InterpreterState, result: PatternMatch) -> None:
        self._state = state
        self._memory = state.memory
        self._result = result

    def match_value(
        self, pattern: tree.Pattern, value: Value, place: Place | None, binding_mode: str
    ) -> None:
        """Match `value` to `pattern`. `binding_mode` is the borrow that dereferencing implies."""
        value = self._memory.narrow_value(value)
        if isinstance(pattern, tree.BindingPattern):
            bound_value = coercion.borrow_value(
                self._state, value, place, pattern.borrow or binding_mode
            )
            self._result.bindings.append((pattern.local, bound_value))
            if pattern.inner:
                self.match_value(pattern.inner, value, place, binding_mode)
        elif isinstance(pattern, tree.OrPattern):
            self._match_alternatives(pattern, value, place, binding_mode)
        elif isinstance(pattern, tree.ReferencePattern):
            inner = value.place if isinstance(value, MutableReference) else None
            self.match_value(pattern.inner, self._memory.read_referent(value), inner, "")
        elif type(pattern) is not tree.Pattern:
            while value.type.is_reference:
                self._state.budget.consume_step()
                binding_mode = "&" if binding_mode == "&" else value.type.head
                place = value.place if isinstance(value, MutableReference) else None
                value = self._memory.read_referent(value)
            self._match_referent(pattern, value, place, binding_mode)

    def _match_referent(
        self, pattern: tree.Pattern, value: Value, place: Place | None, binding_mode: str
    ) -> None:
        state, add_condition = self._state, self._result.add_condition
        if isinstance(pattern, tree.StructPattern):
            self._match_fields(pattern, value, place, binding_mode)
        elif isinstance(pattern, tree.SlicePattern):
            self._match_slice(pattern, value, place, binding_mode)
        elif isinstance(pattern, tree.ConstantPattern):
            constant = pattern.value
            record = (
                resolve_record_path(state, constant.path)
                if isinstance(constant, tree.PathExpression)
                else None
            )
            if record:
                self._match_variant(record, value)
            else:
                add_condition(
                    comparisons.evaluate_equality(
                        state, value, state.evaluate(constant, value.type)
                    )
                )
        elif isinstance(pattern, tree.RangePattern):
            for end, symbol in (
                (pattern.low, ">="),
                (pattern.high, "<=" if pattern.inclusive else "<"),
            ):
                if end:
                    add_condition(
                        comparisons.evaluate_ordering(
                            state, symbol, value, state.evaluate(end, value.type)
                        )
                    )
        else:
            self._memory.invalidate_reachable([value])
            add_condition(Bool(MAYBE))

    def _match_variant(self, record: RecordItem, value: Value) -> Value:
        """Test whether `value` is a `record`, and return `value` narrowed to that case."""
        data_type = record.data_type
        if isinstance(value, Unknown) and value.type.head == "?":
            value.type = Type("data", (UNKNOWN,) * len(data_type.generics.names), data_type)
        if value.type.item is not data_type or not isinstance(value, Struct | Unknown):
            self._memory.invalidate_reachable([value])
            self._result.add_condition(Bool(MAYBE))
            return Unknown(origins=value.origins)
        if isinstance(value, Struct):
            self._result.add_condition(Bool(to_truth(value.record is record)))
        elif record.owner and (options := enumerate_options(value)):
            truths = [to_truth(isinstance(o, Struct) and o.record is record) for o in options]
            self._result.add_condition(combine_option_truths(value, truths))
            return next((o for o, t in zip(options, truths, strict=True) if t is YES), value)
        return value

    def _match_fields(
        self, pattern: tree.StructPattern, value: Value, place: Place | None, binding_mode: str
    ) -> None:
        field_count = len(value.type.args) if value.type.head == "()" else None
        if pattern.path and (record := resolve_record_path(self._state, pattern.path)):
            value, field_count = self._match_variant(record, value), len(record.fields)
        elif pattern.path:
            self._result.add_condition(Bool(MAYBE))
            self._memory.invalidate_reachable([value])
            value = Unknown(origins=value.origins)
        for name, inner in pattern.fields:
            if self._result.truth is NO:
                return
            if name[0] == "-" and field_count is not None:
                name = str(field_count + int(name))
            self.match_value(
                inner,
                self._memory.get_part(value, name),
                place.add_projection(name) if place else None,
                binding_mode,
            )

    def _match_slice(
        self, pattern: tree.SlicePattern, value: Value, place: Place | None, binding_mode: str
    ) -> None:
        prefix_length, suffix_length = len(pattern.before), len(pattern.after)
        indices: list[int | None] = [None] * (prefix_length + suffix_length)
        middle: Value = Unknown(
            value.type if value.type.head == "slice" else UNKNOWN, value.origins
        )
        if isinstance(value, Seq):
            length = value.length
            if length < prefix_length + suffix_length or (
                pattern.rest is None and length > prefix_length
            ):
                self._result.add_condition(Bool(NO))
                return
            indices = [*range(prefix_length), *range(length - suffix_length, length)]
            middle = value.get_slice(
                prefix_length, length - suffix_length, Type("slice", value.type.args[:1])
            )
        elif value.type.head != "array":
            self._result.add_condition(Bool(MAYBE))
        if isinstance(pattern.rest, tree.BindingPattern):
            if place and "&mut" in (binding_mode, pattern.rest.borrow):
                self._memory.invalidate_place(place, keep_length=True)
            self.match_value(pattern.rest, middle, None, binding_mode)
        for inner, index in zip(pattern.before + pattern.after, indices, strict=True):
            element = self._memory.get_part(value, index)
            self.match_value(
                inner, element, place.add_projection(index) if place else None, binding_mode
            )

    def _match_alternatives(
        self, pattern: tree.OrPattern, value: Value, place: Place | None, binding_mode: str
    ) -> None:
        candidates = []
        for option in pattern.options:
            result = PatternMatch()
            _Matcher(self._state, result).match_value(option, value, place, binding_mode)
            if result.truth is not NO:
                candidates.append(result)
            if result.truth is YES:
                break
        truth = reduce_or(candidate.truth for candidate in candidates)
        if_false = [
            constraint for candidate in candidates for constraint in candidate.condition.if_false
        ]
        if_true = (
            _join_constraints([candidate.condition for candidate in candidates])
            if truth is MAYBE
            else []
        )
        if if_true and len(if_true[0][1]) == len(if_true[0][0].options) == len(if_false):
            truth = YES
        self._result.add_condition(Bool(truth, (), if_true, if_false))
        values_by_local: dict[tree.Local, list[Value]] = {}
        for local, bound_value in (
            binding for candidate in candidates for binding in candidate.bindings
        ):
            values_by_local.setdefault(local, []).append(bound_value)
        self._result.bindings += [
            (local, self._memory.join_values(values)) for local, values in values_by_local.items()
        ]


def _join_constraints(conditions: list[Bool]) -> list[Constraint]:
    """Return what the disjunction of `conditions` implies, if all test one enumerable value."""
    constraints = [condition.if_true[0] for condition in conditions if condition.if_true]
    if len(constraints) < len(conditions) or any(
        constraint[0] is not constraints[0][0] for constraint in constraints
    ):
        return []
    allowed = {id(option): option for _, options in constraints for option in options}
    is_enumerable = constraints[0][0].options or all(
        isinstance(option, Number) for option in allowed.values()
    )
    return [(constraints[0][0], tuple(allowed.values()))] if is_enumerable else []
