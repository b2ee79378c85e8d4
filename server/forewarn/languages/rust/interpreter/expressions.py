"""Expressions that compute a value or name a place."""

from __future__ import annotations

from forewarn.absint.truth import MAYBE, NO, YES, reduce_and, reduce_or, to_truth
from forewarn.absint.values import MAX_ORIGINS, collect_origins, merge_origins
from forewarn.languages.rust.domain import arithmetic
from forewarn.languages.rust.domain.memory import get_field_type, get_record
from forewarn.languages.rust.domain.values import (
    MAX_ITEMS,
    UNIT,
    Bool,
    FormatArgument,
    Number,
    Operand,
    Place,
    Seq,
    SharedReference,
    StringValue,
    Struct,
    Unknown,
    Value,
    create_tuple,
    to_int,
)
from forewarn.languages.rust.interpreter import calls, coercion, comparisons, patterns
from forewarn.languages.rust.interpreter.coercion import PlacedValue, coerce_value
from forewarn.languages.rust.interpreter.dispatch import EvaluatorTable
from forewarn.languages.rust.interpreter.state import InterpreterState
from forewarn.languages.rust.semantics import types
from forewarn.languages.rust.semantics.declared_types import (
    get_self_type,
    resolve_path_type,
    resolve_type,
)
from forewarn.languages.rust.semantics.items import EnumItem, Item, RecordItem
from forewarn.languages.rust.semantics.method_resolution import get_deref_target, get_standard_item
from forewarn.languages.rust.semantics.trait_resolution import substitute_type
from forewarn.languages.rust.semantics.types import UNKNOWN, Type, is_float, is_integer, merge_types
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange

EVALUATORS = EvaluatorTable()
OPERATOR_TRAITS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "%": "Rem",
    "&": "BitAnd",
    "|": "BitOr",
    "^": "BitXor",
    "<<": "Shl",
    ">>": "Shr",
}
_DIVISION_BY_ZERO_MESSAGES = {
    "/": "attempt to divide by zero",
    "%": "attempt to calculate the remainder with a divisor of zero",
}
_MAX_DEREFS = 6
_MACRO_CALLS = tree.LazyMacroCall, tree.ProfileDependent


def expand_macro(state: InterpreterState, node: tree.Expression) -> tree.Expression:
    """Return what `node` expands to if it is a macro call, which can be a place; else `node`."""
    while isinstance(node, _MACRO_CALLS):
        state.budget.consume_step()
        if isinstance(node, tree.ProfileDependent):
            state.depends_on_profile = True
            node = node.debug if state.is_debug_profile else node.release
        else:
            node.expansion = node.expansion or node.expand()
            node = node.expansion
    return node


def evaluate_place(
    state: InterpreterState, node: tree.Expression, *, mutable: bool, expected: Type = UNKNOWN
) -> PlacedValue:
    """Evaluate `node` as a place. Only a `mutable` use goes through `DerefMut` and `IndexMut`."""
    if type(node) is tree.Variable:
        variables, slot = state.frame.variables, node.local.slot
        return _evaluate_variable(state, node, expected), Place(variables, slot)
    if type(node) is tree.FieldExpression:
        return _evaluate_field(state, node, mutable)
    if type(node) in _MACRO_CALLS:
        return evaluate_place(state, expand_macro(state, node), mutable=mutable, expected=expected)
    if type(node) is tree.Index:
        return _evaluate_index(state, node, mutable)
    if type(node) is tree.Unary and node.operator == "*":
        value, operand_place = evaluate_place(state, node.operand, mutable=mutable)
        return coercion.dereference_value(state, value, operand_place, mutable=mutable)
    return state.memory.narrow_value(state.evaluate(node, expected)), None


def is_repeatable(state: InterpreterState, node: tree.Expression) -> bool:
    """Return whether `node` is a place that can be evaluated again without side effects."""
    if type(node) is tree.Variable:
        return True
    node = expand_macro(state, node)
    if isinstance(node, tree.FieldExpression):
        return is_repeatable(state, node.owner)
    if isinstance(node, tree.Index):
        return is_repeatable(state, node.owner) and is_repeatable(state, node.index)
    if isinstance(node, tree.Unary):
        return is_repeatable(state, node.operand)
    return isinstance(node, tree.Variable | tree.Literal | tree.PathExpression)


def _evaluate_field(
    state: InterpreterState, node: tree.FieldExpression, mutable: bool
) -> PlacedValue:
    owner, place = evaluate_place(state, node.owner, mutable=mutable)
    for _ in range(_MAX_DEREFS):
        if type(owner) is SharedReference:
            owner, place = state.memory.narrow_value(owner.target), None
            continue
        record = get_record(owner)
        is_smart_pointer = (
            owner.type.is_standard("Box", "Arc", "Rc") and state.frame.code_kind != "model"
        )
        if (
            record
            and node.name in record.fields
            and not is_smart_pointer
            and _is_visible(state, record, node.name)
        ):
            break
        if isinstance(owner, Seq) or owner.type.is_standard("Vec", "String"):
            break
        if get_deref_target(state.crate_graph, owner.type) is None:
            break
        owner, place = coercion.dereference_value(state, owner, place, mutable=mutable)
    return state.memory.get_part(owner, node.name), place.add_projection(
        node.name
    ) if place else None


def _is_visible(state: InterpreterState, record: RecordItem, name: str) -> bool:
    """Return whether the field `name` of `record` is accessible from the current crate.

    A private field of another crate's wrapper does not shadow a field of the wrapped type.
    """
    unit = record.module.unit
    if unit is state.frame.item.module.unit or unit.kind == "model":
        return True
    return record.has_public_field


def _evaluate_index(state: InterpreterState, node: tree.Index, mutable: bool) -> PlacedValue:
    owner, place = evaluate_place(state, node.owner, mutable=mutable)
    index = state.memory.narrow_value(state.evaluate(node.index))
    while owner.type.is_reference or owner.type.is_standard("Box", "Arc", "Rc"):
        state.budget.consume_step()
        owner, place = coercion.dereference_value(state, owner, place, mutable=mutable)
    is_list = owner.type.head in ("array", "slice") or owner.type.is_standard("Vec")
    known_index = to_int(index)
    if is_list and is_integer(index.type):
        is_out_of_bounds = (
            isinstance(owner, Seq) and known_index is not None and known_index >= owner.length
        )
        if not is_out_of_bounds:
            return state.memory.get_part(owner, known_index), place.add_projection(
                known_index
            ) if place else None
    if (is_list or owner.type.is_standard("String")) and owner.type.head != "slice":
        owner, place = coercion.dereference_value(state, owner, place, mutable=mutable)
    if mutable and place:
        state.memory.invalidate_place(place, keep_length=is_list)

    def call_index() -> Value:
        return calls.call_trait(
            state, "ops", "Index", "index", owner.type, [SharedReference(owner), index]
        )

    operands = [(node.owner.span, owner), (node.index.span, index)]
    return state.memory.read_referent(
        state.monitor.monitor_call(state, node, operands, call_index)
    ), None


@EVALUATORS.register(tree.Variable)
def _evaluate_variable(state: InterpreterState, node: tree.Variable, expected: Type) -> Value:
    value: Value | None = state.frame.variables.get(node.local.slot)
    if value is None:
        return Unknown()
    return state.memory.narrow_value(value) if type(value) is Unknown else value


@EVALUATORS.register(tree.FieldExpression)
@EVALUATORS.register(tree.Index)
def _evaluate_projection(state: InterpreterState, node: tree.Expression, expected: Type) -> Value:
    return evaluate_place(state, node, mutable=False)[0]


@EVALUATORS.register(tree.Literal)
def _evaluate_literal(state: InterpreterState, node: tree.Literal, expected: Type) -> Value:
    literal, origins = node.value, state.get_origins(node.span)
    if isinstance(literal, bool):
        return Bool(to_truth(literal), origins)
    if not isinstance(literal, str):
        return arithmetic.create_number(literal, merge_types(Type(node.kind), expected), origins)
    if node.kind == "str":
        return SharedReference(StringValue(literal, origins=origins))
    type = Type("array", (types.U8, Type(f"#{len(literal)}")))
    return SharedReference(
        Seq([Number(ord(character), types.U8) for character in literal], type, origins)
    )


@EVALUATORS.register(tree.Unary)
def _evaluate_unary(state: InterpreterState, node: tree.Unary, expected: Type) -> Value:
    operator = node.operator
    if operator == "*":
        return evaluate_place(state, node, mutable=False)[0]
    if operator[0] == "&":
        expected_referent = expected.get_arg() if expected.is_reference else UNKNOWN
        value, place = evaluate_place(
            state, node.operand, mutable=operator != "&", expected=expected_referent
        )
        reference = coercion.borrow_value(state, value, place, "&" if operator == "&" else "&mut")
        return (
            coerce_value(state, reference, Type("*mut", (value.type,)))
            if operator == "&raw"
            else reference
        )
    if (
        operator == "-"
        and isinstance(node.operand, tree.Literal)
        and not isinstance(node.operand.value, str)
    ):
        return _evaluate_literal(
            state, tree.Literal(node.span, -node.operand.value, node.operand.kind), expected
        )
    operand = state.evaluate(node.operand, expected)
    value = state.memory.strip_references(operand)
    if value.type.item and value.type.head == "data":
        trait = "Neg" if operator == "-" else "Not"
        return calls.call_trait(state, "ops", trait, trait.lower(), operand.type, [operand])
    if operator == "!" and value.type.head == "bool":
        condition = state.to_bool(value)
        return condition.replace_reads(condition.reads or [(node.operand.span, value)]).negate()
    if isinstance(value, Number) and operator == "-":
        return arithmetic.create_number(-value.value, value.type, value.origins)
    if (integer := to_int(value)) is not None and value.type.head in types.BITS:
        return Number(arithmetic.wrap_integer(~integer, value.type), value.type, value.origins)
    return Unknown(value.type, value.origins)


def evaluate_condition(state: InterpreterState, node: tree.Expression) -> Bool:
    value = state.evaluate(node, types.BOOL)
    condition = state.to_bool(value)
    is_named = isinstance(node, tree.Variable | tree.FieldExpression)
    return (
        condition.replace_reads([(node.span, value)])
        if is_named or not condition.reads
        else condition
    )


def _evaluate_short_circuit(state: InterpreterState, node: tree.Binary) -> Bool:
    """Evaluate `&&` or `||`, treating `a || b` as `!(!a && !b)`."""

    def evaluate_operand(operand: tree.Expression) -> Bool:
        condition = evaluate_condition(state, operand)
        return condition if node.operator == "&&" else condition.negate()

    result = left = evaluate_operand(node.left)
    if left.truth is YES:
        result = evaluate_operand(node.right)
        if result.truth is YES:
            result = result.replace_reads([*left.reads, *result.reads])
    elif left.truth is MAYBE:
        right_results = [Bool(NO)]

        def evaluate_right() -> Value:
            right_results.append(evaluate_operand(node.right))
            return UNIT

        state.evaluate_branch(left, evaluate_right, lambda: UNIT)
        result = right = right_results[-1]
        if right.truth is not NO:
            if_false = left.if_false if right.truth is YES else ()
            constraints = [*left.if_true, *right.if_true]
            result = Bool(MAYBE, merge_origins(left.origins, right.origins), constraints, if_false)
            result = result.replace_reads([*left.reads, *right.reads])
    return result if node.operator == "&&" else result.negate()


@EVALUATORS.register(tree.Binary)
def _evaluate_binary(state: InterpreterState, node: tree.Binary, expected: Type) -> Value:
    symbol = node.operator
    if symbol in ("&&", "||"):
        return _evaluate_short_circuit(state, node)
    expected_left = (
        expected if symbol in OPERATOR_TRAITS and expected.head in types.PRIMITIVES else UNKNOWN
    )
    left = state.evaluate(node.left, expected_left)
    has_left_type = symbol not in ("<<", ">>") and (
        symbol not in OPERATOR_TRAITS or not left.type.item
    )
    right = state.evaluate(node.right, left.type if has_left_type else UNKNOWN)
    operands = [(node.left.span, left), (node.right.span, right)]
    if symbol in OPERATOR_TRAITS:
        return _evaluate_operator(state, node, symbol, operands)
    if symbol in comparisons.ORDERING_OPERATORS:
        return comparisons.evaluate_ordering(state, symbol, left, right).replace_reads(operands)
    equality = comparisons.evaluate_equality(state, left, right).replace_reads(operands)
    return equality if symbol == "==" else equality.negate()


def _evaluate_operator(
    state: InterpreterState, node: tree.Expression, symbol: str, operands: list[Operand]
) -> Value:
    arguments = [value for _, value in operands]
    left, right = map(state.memory.strip_references, arguments)
    if left.type.head in ("data", "dyn") or right.type.head in ("data", "dyn"):
        trait = OPERATOR_TRAITS[symbol]

        def call_operator() -> Value:
            return calls.call_trait(
                state, "ops", trait, trait.lower(), arguments[0].type, arguments
            )

        return state.monitor.monitor_call(state, node, operands, call_operator)
    return apply_primitive_operator(state, symbol, left, right, operands[1][0])


def apply_primitive_operator(
    state: InterpreterState, symbol: str, left: Value, right: Value, source_range: SourceRange
) -> Value:
    origins = merge_origins(left.origins, right.origins)
    if (
        symbol in _DIVISION_BY_ZERO_MESSAGES
        and to_int(right) == 0
        and state.frame.code_kind != "user"
    ):
        state.record_guard(source_range, [(source_range, right)], is_decided=True)
        raise calls.create_panic(
            state, source_range, StringValue(_DIVISION_BY_ZERO_MESSAGES[symbol])
        )
    if isinstance(left, Number) and isinstance(right, Number):
        return arithmetic.apply_operator(symbol, left, right)
    if left.type.head == "bool" and symbol in ("&", "|"):
        truths = state.to_bool(left).truth, state.to_bool(right).truth
        return Bool(reduce_and(truths) if symbol == "&" else reduce_or(truths), origins)
    # With an operand of unknown type, the operator may be overloaded.
    if symbol in ("<<", ">>") or "?" in (left.type.head, right.type.head):
        return Unknown(left.type if right.type.head != "?" else UNKNOWN, origins)
    return Unknown(merge_types(left.type, right.type), origins)


@EVALUATORS.register(tree.Assign)
def _evaluate_assignment(state: InterpreterState, node: tree.Assign, expected: Type) -> Value:
    target = node.target
    target_type = (
        _evaluate_variable(state, target, UNKNOWN).type
        if isinstance(target, tree.Variable)
        else UNKNOWN
    )
    value = state.evaluate(node.value, UNKNOWN if node.operator else target_type)
    if not node.operator:
        _store_value(state, target, value)
        return UNIT
    old, place = evaluate_place(state, target, mutable=True)
    operands = [(target.span, old), (node.value.span, value)]
    if old.type.head in ("data", "dyn"):
        trait = OPERATOR_TRAITS[node.operator]
        arguments = [coercion.borrow_value(state, old, place, "&mut"), value]
        method = f"{trait.lower()}_assign"

        def call_operator() -> Value:
            return calls.call_trait(state, "ops", f"{trait}Assign", method, old.type, arguments)

        state.monitor.monitor_call(state, node, operands, call_operator)
    elif place:
        state.memory.write_place(place, _evaluate_operator(state, node, node.operator, operands))
    return UNIT


def _store_value(state: InterpreterState, target: tree.Expression, value: Value) -> None:
    parts: list[tree.Expression] = []
    target = expand_macro(state, target)
    if isinstance(target, tree.SequenceExpression):
        parts = target.items
    elif isinstance(target, tree.Call):
        parts = target.arguments
    elif isinstance(target, tree.StructExpression):
        parts = [part for _, part in target.fields]
    else:
        old, place = evaluate_place(state, target, mutable=True)
        if place:
            keeps_type = old.type.head != "dyn" and not isinstance(target, tree.Variable)
            should_coerce = old.type.is_reference or value.type.head[0] in "{?" or keeps_type
            state.memory.write_place(
                place, coerce_value(state, value, old.type) if should_coerce else value
            )
            return
    is_matching_tuple = value.type.head == "()" and len(value.type.args) == len(parts) > 0
    if not is_matching_tuple or any(isinstance(part, tree.StructExpression) for part in parts):
        state.memory.invalidate_reachable([value])
        is_matching_tuple = False
    for index, part in enumerate(parts):
        _store_value(
            state,
            part,
            state.memory.get_part(value, str(index)) if is_matching_tuple else Unknown(),
        )


@EVALUATORS.register(tree.Cast)
def _evaluate_cast(state: InterpreterState, node: tree.Cast, expected: Type) -> Value:
    type = merge_types(state.resolve_type(node.type), expected)
    is_integer_literal = isinstance(node.value, tree.Literal) and is_integer(type)
    value = state.memory.narrow_value(
        state.evaluate(node.value, type if is_integer_literal else UNKNOWN)
    )
    if isinstance(value, Bool) and value.truth is not MAYBE:
        value = Number(int(value.truth is YES), types.U8, value.origins)
    elif isinstance(value, Struct) and value.record and is_integer(type):
        value = _compute_discriminant(state, value.record).attach_origins(value.origins)
    if isinstance(value, Number):
        if type.head == "f64":
            state.record_widening(value)
        return arithmetic.cast_number(value, type)
    if is_integer(type) or is_float(type) or type.head in ("?", "char"):
        return calls.evaluate_opaque_call(state, [value], type)
    return coerce_value(state, value, type)


def _compute_discriminant(state: InterpreterState, variant: RecordItem) -> Value:
    preceding_variants = (
        list(variant.owner.variants.values()) if isinstance(variant.owner, EnumItem) else [variant]
    )
    preceding_variants = preceding_variants[: preceding_variants.index(variant) + 1]
    for distance, record in enumerate(reversed(preceding_variants)):
        if record.attributes.is_conditional:
            return Unknown()
        if record.node.child_by_field_name("value"):
            start = to_int(calls.evaluate_constant(state, record, {}, UNKNOWN))
            return Unknown() if start is None else Number(start + distance, types.INTEGER)
    return Number(len(preceding_variants) - 1, types.INTEGER)


@EVALUATORS.register(tree.SequenceExpression)
def _evaluate_collection(
    state: InterpreterState, node: tree.SequenceExpression, expected: Type
) -> Value:
    if node.kind == "tuple":
        expected_items = expected if expected.head == "()" else UNKNOWN
        items = [
            state.evaluate(item, expected_items.get_arg(i)) for i, item in enumerate(node.items)
        ]
        return create_tuple(items).attach_origins(state.get_origins(node.span)) if items else UNIT
    is_list = expected.head in ("array", "slice") or expected.is_standard("Vec")
    expected_items = expected.get_arg() if is_list else UNKNOWN
    items = [state.evaluate(item, expected_items) for item in node.items]
    element = expected_items
    for item in items:
        element = merge_types(element, item.type)
    if element.head == "&" and any(item.type != element for item in items):
        element = merge_types(expected_items, Type("&", (UNKNOWN,)))
    items = [coerce_value(state, item, element) for item in items]
    count = (
        state.memory.narrow_value(state.evaluate(node.count, types.USIZE)) if node.count else None
    )
    length = len(items) if count is None else to_int(count)
    type = Type("array", (element, UNKNOWN if length is None else Type(f"#{length}")))
    if node.kind == "vec":
        type = state.get_standard_type("vec", "Vec", element)
    origins = merge_origins(() if count is None else count.origins, state.get_origins(node.span))
    origins = origins or collect_origins(items[:MAX_ORIGINS])
    if length is None:
        return Unknown(type, origins)
    if count is not None:
        return Seq(items * length if length <= MAX_ITEMS else length, type, origins)
    return Seq(items, type, origins)


@EVALUATORS.register(tree.StructExpression)
def _evaluate_struct_literal(
    state: InterpreterState, node: tree.StructExpression, expected: Type
) -> Value:
    path, frame = node.path, state.frame
    record: Item | None
    if isinstance(path, str):
        record, explicit_type = get_standard_item(state.crate_graph, "ops", path), UNKNOWN
    else:
        record = patterns.resolve_record_path(state, path)
        length = len(path.segments) - bool(record and record.owner and len(path.segments) > 1)
        explicit_type = substitute_type(
            resolve_path_type(path, length, frame.item, inferred=True), frame.bindings
        )
    if not isinstance(record, RecordItem):
        return calls.evaluate_opaque_call(
            state, [state.evaluate(part) for _, part in node.fields], UNKNOWN
        )
    generic_type, bindings = get_self_type(record), types.Bindings()
    for hint in (explicit_type, expected):
        if hint.item is generic_type.item:
            types.unify_types(generic_type, hint, bindings)
    fields = {}
    for name, part in node.fields:
        form = resolve_type(record.fields[name], record) if name in record.fields else UNKNOWN
        fields[name] = state.evaluate(part, substitute_type(form, bindings))
        types.unify_types(form, fields[name].type, bindings)
    if path == "RangeInclusive":
        fields["exhausted"] = Bool(NO)
    type = types.truncate_type(substitute_type(generic_type, bindings))
    fields = {
        name: coerce_value(state, value, get_field_type(type, record, name))
        for name, value in fields.items()
    }
    if node.base:
        base = coerce_value(state, state.evaluate(node.base, type), type)
        fields = {name: state.memory.get_part(base, name) for name in record.fields} | fields
    return calls.construct_record(state, type, record, fields).attach_origins(
        state.get_origins(node.span)
    )


@EVALUATORS.register(tree.Format)
def _evaluate_format(state: InterpreterState, node: tree.Format, expected: Type) -> Value:
    values = [
        state.memory.strip_references(evaluate_place(state, argument, mutable=False)[0])
        for argument in node.arguments
    ]
    pieces: list[str | FormatArgument] = []
    for piece in node.pieces:
        if isinstance(piece, str):
            pieces.append(piece)
            continue
        (index, spec), value = piece, values[piece[0]]
        if not spec and isinstance(value, StringValue) and value.text is not None:
            pieces.append(value.text)
        elif not spec and isinstance(value, Number) and is_integer(value.type):
            pieces.append(str(value.value))
        else:
            pieces.append(FormatArgument(value, spec, node.arguments[index].span))
    type = state.get_standard_type("string", "String")
    texts = [piece for piece in pieces if isinstance(piece, str)]
    if len(texts) == len(pieces) and sum(map(len, texts)) <= MAX_ITEMS:
        return StringValue("".join(texts), type, state.get_origins(node.span))
    return StringValue(None, type, state.get_origins(node.span), tuple(pieces))
