"""Candidate fixes for a finding. The checker keeps those that remove it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.base.types import Applicability, Edit, Fix, Span
from forewarn.checker.fix_verification import sort_by_applicability
from forewarn.checker.misspellings import find_correction
from forewarn.languages.rust.checker import tensors
from forewarn.languages.rust.checker.findings import FixEvidence
from forewarn.languages.rust.checker.outcomes import count_word
from forewarn.languages.rust.domain.values import StringValue, Value
from forewarn.languages.rust.interpreter.observer import are_related
from forewarn.languages.rust.semantics import name_resolution
from forewarn.languages.rust.semantics.compilation_units import Unit
from forewarn.languages.rust.semantics.items import Item
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

_POSTFIX_EXPRESSION = re.compile(r"[\w.:]+(\(.*\)\??)?")
_BINDING = re.compile(r"\b(?:let|const|static)\s+(\w+)\s*(?::[^=;]*)?=\s*\Z")
# Methods that write to their receiver, which a cast would replace with a copy.
_IN_PLACE_METHOD = re.compile(r"_set$|^set$|^inplace_")
# The number of bits of magnitude that each dtype represents exactly.
_INTEGER_PRECISION = {"U8": 8, "I16": 15, "I32": 31, "U32": 32, "I64": 63}
_FLOAT_PRECISION = {"F8E4M3": 4, "BF16": 8, "F16": 11, "F32": 24, "F64": 53}


def propose_fixes(evidence: FixEvidence) -> Iterator[Fix]:
    """Yield the candidate fixes for `evidence`, the safe ones first."""
    proposed = [*_propose_spelling_fixes(evidence), *_propose_casts(evidence)]
    yield from sort_by_applicability(proposed)


def _propose_spelling_fixes(evidence: FixEvidence) -> Iterator[Fix]:
    state = evidence.state
    for _, operand in evidence.call.operands:
        value = state.memory.strip_references(operand)
        if isinstance(value, StringValue) and value.text and len(value.origins) == 1:
            correction = find_correction(value.text, evidence.call.compared_literals)
            location = value.origins[0].location
            file = evidence.call.node.span.outermost.file
            is_literal = (
                location.path == file.path
                and file.lines.get_text(location.span) == f'"{value.text}"'
            )
            if correction is None or not is_literal:
                continue
            option, applicability = correction
            if option.isprintable() and not re.search(r'["\\]', option):
                if _has_other_readers(evidence, location.span):
                    applicability = "unsafe"
                edit = Edit(location, f'"{option}"')
                yield Fix(f'Change to "{option}"', (edit,), applicability)


def _has_other_readers(evidence: FixEvidence, literal: Span) -> bool:
    """Return whether code besides the call may read the string written at `literal`."""
    call = evidence.call.node.span.outermost
    if call.location.span.contains(literal.line, literal.column):
        return False
    binding = _BINDING.search(call.file.lines.get_line(literal.line)[: literal.column - 1])
    if binding is None:
        return True
    return evidence.count_in_file(binding[1]) != 1 + count_word(binding[1], call.text)


def _propose_casts(evidence: FixEvidence) -> Iterator[Fix]:
    """Yield casts of a tensor whose dtype the guard read: an argument, or the source of one."""
    state = evidence.state
    tensor_operands = [
        operand for operand in evidence.call.operands if tensors.is_tensor(operand[1])
    ]
    dtypes = [
        name for _, value in tensor_operands if (name := tensors.get_dtype_name(state, value))
    ]
    borrowed = [
        call.operands[0]
        for call in state.monitor.calls
        if isinstance(call.node, tree.MethodCall) and call.node.method.name == "storage_and_layout"
    ]
    node = evidence.call.node
    is_in_place = isinstance(node, tree.MethodCall) and _IN_PLACE_METHOD.search(node.method.name)
    mutated_range = evidence.call.operands[0][0] if is_in_place else None
    for source_range, tensor in [*reversed(tensor_operands), *reversed(borrowed)]:
        if source_range.call_site or source_range is mutated_range or not tensors.is_tensor(tensor):
            continue
        if not are_related(tensors.get_dtype(state, tensor).origins, evidence.causes):
            continue
        is_argument = any(source_range is argument for argument, _ in tensor_operands)
        source = tensors.get_dtype_name(state, tensor)
        # Where the other operand can be widened, narrowing this one would lose data needlessly.
        may_narrow = not is_argument or bool(is_in_place)
        for dtype in sorted({*dtypes} or {"F32"}, key=lambda name: (name != "F32", name)):
            applicability = _classify_cast(source, dtype, may_narrow=may_narrow)
            if applicability and (cast := _format_cast(evidence, tensor, dtype)):
                edits = (
                    _create_inline_edits(source_range, cast)
                    if is_argument
                    else _create_binding_edits(evidence, source_range, cast, dtype)
                )
                if edits:
                    title = f"Cast `{source_range.text.lstrip('&')}` to {dtype.lower()}"
                    yield Fix(title, edits, applicability)


def _classify_cast(source: str | None, target: str, *, may_narrow: bool) -> Applicability | None:
    """Return "safe" if `target` holds every `source` value, "unsafe" if it rounds, else None."""
    precision = _INTEGER_PRECISION | _FLOAT_PRECISION
    if source == target or target not in precision:
        return None
    if source is None or source not in precision:
        return "unsafe" if target in ("F32", "F64") else None
    is_wider = precision[source] <= precision[target]
    if target in _INTEGER_PRECISION:
        is_sign_lost = source.startswith("I") and target.startswith("U")
        return "safe" if source in _INTEGER_PRECISION and is_wider and not is_sign_lost else None
    # F16 has more precision than BF16, but less range.
    if is_wider and (source, target) != ("BF16", "F16"):
        return "safe"
    return "unsafe" if source in _INTEGER_PRECISION or may_narrow else None


def _format_cast(evidence: FixEvidence, tensor: Value, dtype: str) -> str | None:
    item = tensor.type.referent.item
    enum = _find_dtype_path(evidence.state.frame.item, item.module.unit) if item else None
    if enum is None:
        return None
    # Use `?` only if the function's error type is certain to accept candle's error.
    return_type = evidence.state.frame.return_type
    error = return_type.get_arg(1)
    error_crate = error.item.module.unit.name if error.item else ""
    accepts_error = error.is_standard("Box") or error_crate in ("candle_core", "anyhow")
    can_propagate = (
        return_type.is_standard("Result") and accepts_error and not evidence.call.in_closure
    )
    return f".to_dtype({enum}::{dtype})" + ("?" if can_propagate else ".unwrap()")


def _find_dtype_path(function: Item, candle: Unit) -> str | None:
    """Return the path by which `function` can refer to the `DType` of `candle`."""
    resolved = name_resolution.resolve_full_path(function.reader.create_path("DType"), "type")
    if isinstance(resolved, Item) and resolved.module.unit is candle:
        return "DType"
    crate = function.module.unit.crate
    dependencies = crate.dependencies.items() if crate else ()
    return next(
        (f"{name}::DType" for name, dependency in dependencies if dependency is candle.crate), None
    )


def _create_inline_edits(source_range: SourceRange, cast: str) -> tuple[Edit, ...]:
    """Append `cast` to an argument or a receiver. An argument borrows the owned result."""
    code = source_range.file.data[source_range.start : source_range.end].decode()
    is_receiver = source_range.file.data[source_range.end :].lstrip().startswith(b".")
    inner = code.removeprefix("&")
    inner = inner if is_receiver or _POSTFIX_EXPRESSION.fullmatch(inner) else f"({inner})"
    return (Edit(source_range.location, f"{'' if is_receiver else '&'}{inner}{cast}"),)


def _create_binding_edits(
    evidence: FixEvidence, operand: SourceRange, cast: str, dtype: str
) -> tuple[Edit, ...]:
    """Bind the result of `cast` to a new variable, because a storage borrows its tensor."""
    file = operand.file
    statement = file.root.descendant_for_byte_range(operand.start, operand.end)
    while statement and statement.parent and statement.parent.type != "block":
        statement = statement.parent
        if statement.type in ("closure_expression", "match_arm", "else_clause", "token_tree"):
            return ()
    if statement is None:
        return ()
    stem = (
        re.findall(r"\w+", operand.text)[-1] if re.fullmatch(r"[\w.]+", operand.text) else "tensor"
    )
    name = f"{stem if stem.isidentifier() else 'tensor'}_{dtype.lower()}"
    while evidence.count_in_file(name):
        name += "_"
    start = SourceRange(file, statement.start_byte, statement.start_byte)
    line = file.lines.get_line(start.line)
    indent = line[: len(line) - len(line.lstrip())]
    newline = "\r\n" if "\r\n" in file.text else "\n"
    declaration = (
        f"let {name} = {file.data[operand.start : operand.end].decode()}{cast};{newline}{indent}"
    )
    if operand.start == start.start:
        return (Edit(operand.location, declaration + name),)
    return Edit(start.location, declaration), Edit(operand.location, name)
