"""Finds and summarizes a function by its path, for `forewarn raises`."""

from __future__ import annotations

import re
from contextlib import suppress

from forewarn.absint.budget import AnalysisAborted
from forewarn.base.types import never_cancel
from forewarn.languages.rust.builtins.registry import NATIVE_FUNCTIONS
from forewarn.languages.rust.checker.call_reports import SummaryCollector
from forewarn.languages.rust.environment.rust_environment import STANDARD_CRATES
from forewarn.languages.rust.interpreter import calls
from forewarn.languages.rust.interpreter.budget_policy import STEPS_PER_SUMMARY
from forewarn.languages.rust.interpreter.call_expressions import resolve_path_target
from forewarn.languages.rust.interpreter.entry import (
    create_generic_bindings,
    create_state,
    create_unknown,
)
from forewarn.languages.rust.interpreter.state import InterpreterState, MayRaiseSummary
from forewarn.languages.rust.semantics import call_resolution
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.crate_graph import CrateGraph
from forewarn.languages.rust.semantics.declared_types import get_member
from forewarn.languages.rust.semantics.items import FunctionItem
from forewarn.languages.rust.semantics.method_resolution import CallTarget, get_standard_item
from forewarn.languages.rust.semantics.trait_resolution import find_inherent_member, substitute_type
from forewarn.languages.rust.semantics.types import PRIMITIVES, UNKNOWN, Type
from forewarn.languages.rust.syntax.tree import Path, Segment


def summarize_symbol(
    crate_graph: CrateGraph, symbol: str
) -> tuple[FunctionItem, MayRaiseSummary] | None:
    if not re.fullmatch(r"[\w-]+(::\w+)+", symbol):
        return None
    first, *rest = symbol.replace("-", "_").split("::")
    state = create_state(
        get_standard_item(crate_graph, "mem", "drop"),
        SummaryCollector(lambda _: False),
        never_cancel,
        NATIVE_FUNCTIONS,
    )
    function = next(
        filter(
            None, (_find_function(state, unit, rest) for unit in _find_units(crate_graph, first))
        ),
        None,
    )
    function = function or _find_primitive_method(crate_graph, [first, *rest][-2:])
    if function is None:
        return None
    bindings = create_generic_bindings(function)
    arguments = [
        create_unknown(state, substitute_type(parameter_type, bindings), ())
        for parameter_type in call_resolution.get_signature(function)[0]
    ]
    state.summary = summary = MayRaiseSummary()
    state.budget.grant_steps(STEPS_PER_SUMMARY)
    with suppress(AnalysisAborted):
        state.evaluate_speculatively(
            lambda: calls.call_target(
                state, CallTarget(function, bindings), arguments, is_awaited=True
            )
        )
    return function, summary


def _find_units(crate_graph: CrateGraph, name: str) -> list[Unit]:
    if name in STANDARD_CRATES:
        return [crate_graph.standard.get(name, crate_graph.model)]
    renamed, named = [], []
    for member, builds in crate_graph.environment.list_member_builds():
        if dependency := builds.get_dependencies(member).get(name):
            renamed.append(crate_graph.get_library(dependency, builds))
        crates = builds.list_linked_crates(member)
        named += [
            crate_graph.get_library(crate, builds)
            for crate in crates
            if crate.manifest.library_name == name
        ]
    return list(dict.fromkeys(renamed + named))


def _find_function(state: InterpreterState, unit: Unit, names: list[str]) -> FunctionItem | None:
    target = resolve_path_target(state, Path(tuple(map(Segment, ["crate", *names])), unit.root))
    if target and isinstance(target.item, FunctionItem):
        return target.item
    # Fall back to a trait method of the type, or to a type named without its module.
    modules = unit.list_all_modules() if len(names) > 1 and not unit.is_standard else []
    impls = (
        impl for module in modules for impl in module.namespace.impls if impl.name == names[-2]
    )
    members = (get_member(impl, names[-1]) for impl in impls)
    return next((member for member in members if isinstance(member, FunctionItem)), None)


def _find_primitive_method(crate_graph: CrateGraph, names: list[str]) -> FunctionItem | None:
    if names[0] != "slice" and names[0] not in PRIMITIVES:
        return None
    match = find_inherent_member(
        crate_graph, Type(names[0], (UNKNOWN,) * (names[0] == "slice")), names[1]
    )
    return match[0] if match and isinstance(match[0], FunctionItem) else None
