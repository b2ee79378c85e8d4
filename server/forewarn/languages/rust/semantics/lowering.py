"""Lowers function bodies from tree-sitter nodes to the expression tree that is evaluated."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tree_sitter import Node

from forewarn.languages.rust.semantics import items
from forewarn.languages.rust.semantics.attributes import Attributes
from forewarn.languages.rust.semantics.items import FunctionItem, Item, extract_words
from forewarn.languages.rust.semantics.macro_lowering import MacroLowerer, may_declare_variables
from forewarn.languages.rust.semantics.modules import DECLARATIONS, ModuleScope
from forewarn.languages.rust.semantics.pattern_lowering import (
    LITERALS,
    Binder,
    LocalScope,
    lower_literal,
)
from forewarn.languages.rust.syntax import tree
from forewarn.languages.rust.syntax.parsing import SourceRange, get_text, list_children
from forewarn.languages.rust.syntax.signatures import get_name
from forewarn.languages.rust.syntax.tokens import FileSource, NodeSource
from forewarn.languages.rust.syntax.tree import Expression, Pattern

_PATHS = frozenset({"identifier", "self", "scoped_identifier", "generic_function"})
_NOT_CODE = frozenset({"empty_statement", "label", "inner_attribute_item"}) | DECLARATIONS
_MAY_EXIT = re.compile(rb"\breturn\b|\?|\w!|'\w+\s*[;,}]|\bbreak '")
_RANGES = {
    (True, True): "Range",
    (True, False): "RangeFrom",
    (False, True): "RangeTo",
    (False, False): "RangeFull",
}
# Well above the nesting of hand-written code, and well below the recursion limit.
_MAX_NESTING = 150


@dataclass(slots=True)
class LoweringContext:
    """State shared by all parts of one body, including those that are lowered lazily."""

    # The blocks that declare items of their own.
    blocks: list[ModuleScope] = field(default_factory=list)
    # Bounds recursive macro expansion.
    remaining_expansions: int = 1000


@dataclass(slots=True)
class Body:
    parameters: list[Pattern]
    expression: Expression
    blocks: list[ModuleScope]


def get_lowered_body(item: Item) -> Body:
    """Return the lowered body of a function, or the initializer of a constant or variant."""
    body: Body | None = item.cache.get("body")
    if body is None:
        lowerer = Lowerer(item.source, item.module, {}, LoweringContext())
        parameters = [
            lowerer.lower_pattern(parameter.node, refutable=False, mutable=parameter.mutable)
            for parameter in (item.parameters if isinstance(item, FunctionItem) else ())
        ]
        node = (
            item.body if isinstance(item, FunctionItem) else item.node.child_by_field_name("value")
        )
        expression = (
            lowerer.lower_expression(node) if node else tree.OpaqueExpression(item.span, [])
        )
        body = item.cache["body"] = Body(parameters, expression, lowerer.context.blocks)
    return body


class Lowerer(Binder):
    def __init__(
        self,
        source: NodeSource,
        module: ModuleScope,
        names: LocalScope,
        context: LoweringContext,
        depth: int = 0,
    ) -> None:
        super().__init__(source, module, names)
        self.context = context
        self.depth = depth

    def with_source(self, source: NodeSource, names: LocalScope | None = None) -> Lowerer:
        names = self.names if names is None else names
        return Lowerer(source, self.module, names, self.context, self.depth + 3)

    def _create_child_scope(self) -> Lowerer:
        return Lowerer(self.source, self.module, dict(self.names), self.context, self.depth)

    def lower_opaque(self, node: Node) -> Expression:
        may_exit = node.type == "let_declaration" or bool(_MAY_EXIT.search(node.text or b""))
        return tree.OpaqueExpression(
            self.source.get_span(node), self.list_referenced_locals(extract_words(node)), may_exit
        )

    def lower_expression(self, node: Node) -> Expression:
        kind, span = node.type, self.source.get_span(node)
        if kind in LITERALS:
            return lower_literal(get_text(node), span)
        if kind in _PATHS:
            return self._lower_path(node, span)
        lower = _EXPRESSION_LOWERERS.get(kind)
        has_syntax_error = node.has_error and any(c.is_error or c.is_missing for c in node.children)
        if lower is None or self.depth > _MAX_NESTING or (has_syntax_error and kind != "block"):
            return self.lower_opaque(node)
        self.depth += 1
        expression = lower(self, node, span)
        self.depth -= 1
        return expression

    def _lower_child(self, node: Node, name: str) -> Expression:
        child = node.child_by_field_name(name)
        return self.lower_expression(child) if child else self.lower_opaque(node)

    def _lower_last_child(self, node: Node) -> Expression:
        parts = list_children(node)
        return self.lower_expression(parts[-1]) if parts else self.lower_opaque(node)

    def lower_list(self, node: Node | None) -> list[Expression]:
        if node and self._has_unknown_length(node):
            return [self.lower_opaque(node)] * (node.named_child_count + 2)
        return [
            self.lower_expression(child)
            for child, _ in items.list_enabled_children(node, self.module)
        ]

    def _has_unknown_length(self, node: Node) -> bool:
        """Return whether the list `node` has a syntax error or a conditional element."""
        if node.has_error and any(child.is_error or child.is_missing for child in node.children):
            return True
        return any(child.type == "attribute_item" for child in node.children) and any(
            attributes.is_conditional
            for _, attributes in items.list_enabled_children(node, self.module)
        )

    def _lower_path(self, node: Node, span: SourceRange) -> Expression:
        if not node.child_count and (
            local := self.find_local(get_name(node), self.get_hygiene_mark(node))
        ):
            return tree.Variable(span, local)
        path = self.reader.read_path(node)
        return tree.PathExpression(span, path) if path else self.lower_opaque(node)

    def _lower_block(self, node: Node, span: SourceRange) -> Expression:
        return self._create_child_scope().lower_statements(node, span)

    def lower_statements(self, node: Node, span: SourceRange) -> tree.BlockExpression:
        """Lower the block `node`. Its declarations stay in this lowerer's scope."""
        children = items.list_enabled_children(node, self.module)
        if declarations := [entry for entry in children if entry[0].type in DECLARATIONS]:
            self.module = self.module.create_block_scope(declarations, self.source)
            self.context.blocks.append(self.module)
        block = tree.BlockExpression(span, [], None, _get_label(node))
        gaps = self.source.file.gaps if isinstance(self.source, FileSource) else []
        gaps = sorted((gap for gap in gaps if span.start < gap.start < span.end), key=_get_start)
        for child, attributes in children:
            if child.type not in _NOT_CODE:
                block.statements += [block.tail] if block.tail else []
                while gaps and gaps[0].start < child.end_byte:
                    block.statements.append(self._lower_gap(gaps.pop(0)))
                block.tail = self._lower_statement(child, attributes)
                if (child.text or b"").endswith(b";"):
                    block.statements.append(block.tail)
                    block.tail = None
        if gaps:
            block.statements += [block.tail] if block.tail else []
            block.statements += map(self._lower_gap, gaps)
            block.tail = tree.OpaqueExpression(span, [])
        return block

    def _lower_gap(self, gap: SourceRange) -> Expression:
        return tree.OpaqueExpression(
            gap, self.list_referenced_locals(re.findall(rb"\w+", gap.text.encode())), True
        )

    def _lower_statement(self, node: Node, attributes: Attributes) -> Expression:
        if node.type == "expression_statement":
            node = node.children[0]
        is_macro = node.type == "macro_invocation"
        if not attributes.is_conditional:
            return (
                MacroLowerer(self).lower_statement(node)
                if is_macro
                else self.lower_expression(node)
            )
        if node.type == "let_declaration" or (is_macro and may_declare_variables(node)):
            return self.lower_opaque(node)
        return tree.Conditional(self.source.get_span(node), self.lower_expression(node))

    def _lower_let_declaration(self, node: Node, span: SourceRange) -> Expression:
        value, otherwise, type_node = map(
            node.child_by_field_name, ("value", "alternative", "type")
        )
        lowered = [self.lower_expression(child) if child else None for child in (value, otherwise)]
        mutable = not value or any(child.type == "mutable_specifier" for child in node.children)
        target = node.child_by_field_name("pattern")
        pattern = self.lower_pattern(target, refutable=bool(otherwise), mutable=mutable)
        return tree.Let(
            span, pattern, self.reader.read_type(type_node) if type_node else None, *lowered
        )

    def _lower_let_condition(self, node: Node, span: SourceRange) -> Expression:
        value = self._lower_child(node, "value")
        return tree.LetCondition(
            span, self.lower_pattern(node.child_by_field_name("pattern"), refutable=True), value
        )

    def _lower_let_chain(self, node: Node, span: SourceRange) -> Expression:
        chain, *rest = self.lower_list(node)
        for operand in rest:
            chain = tree.Binary(span, "&&", chain, operand)
        return chain

    def _lower_macro_invocation(self, node: Node, span: SourceRange) -> Expression:
        return MacroLowerer(self).lower_expression(node)

    def _lower_parenthesized(self, node: Node, span: SourceRange) -> Expression:
        return self._lower_last_child(node)

    def _lower_call(self, node: Node, span: SourceRange) -> Expression:
        callee = node.child_by_field_name("function") or node
        method = callee.named_children[0] if callee.type == "generic_function" else callee
        name = method.child_by_field_name("field") if method.type == "field_expression" else None
        if name is None or name.type == "integer_literal":
            function = self.lower_expression(callee)
            return tree.Call(span, function, self.lower_list(node.child_by_field_name("arguments")))
        receiver = self._lower_child(method, "value")
        segment = self.reader.read_segment(
            get_name(name), callee.child_by_field_name("type_arguments")
        )
        arguments = self.lower_list(node.child_by_field_name("arguments"))
        name_span = self.source.get_span(name)
        return tree.MethodCall(span, receiver, segment, arguments, name_span, self.module)

    def _lower_field(self, node: Node, span: SourceRange) -> Expression:
        return tree.FieldExpression(
            span, self._lower_child(node, "value"), get_name(node.child_by_field_name("field"))
        )

    def _lower_index(self, node: Node, span: SourceRange) -> Expression:
        return tree.Index(
            span, self.lower_expression(list_children(node)[0]), self._lower_last_child(node)
        )

    def _lower_unary(self, node: Node, span: SourceRange) -> Expression:
        return tree.Unary(span, node.children[0].type, self._lower_last_child(node))

    def _lower_reference(self, node: Node, span: SourceRange) -> Expression:
        kinds = [child.type for child in node.children]
        operator = "&raw" if "raw" in kinds else "&mut" if "mutable_specifier" in kinds else "&"
        return tree.Unary(span, operator, self._lower_child(node, "value"))

    def _lower_binary(self, node: Node, span: SourceRange) -> Expression:
        operator = get_text(node.child_by_field_name("operator"))
        return tree.Binary(
            span, operator, self._lower_child(node, "left"), self._lower_child(node, "right")
        )

    def _lower_assignment(self, node: Node, span: SourceRange) -> Expression:
        operator = get_text(node.child_by_field_name("operator"))[:-1]
        return tree.Assign(
            span, operator, self._lower_child(node, "left"), self._lower_child(node, "right")
        )

    def _lower_type_cast(self, node: Node, span: SourceRange) -> Expression:
        target_type = self.reader.read_type(node.child_by_field_name("type"))
        return tree.Cast(span, self._lower_child(node, "value"), target_type)

    def _lower_tuple(self, node: Node, span: SourceRange) -> Expression:
        if self._has_unknown_length(node):
            return self.lower_opaque(node)
        return tree.SequenceExpression(span, "tuple", self.lower_list(node))

    def _lower_array(self, node: Node, span: SourceRange) -> Expression:
        if self._has_unknown_length(node):
            return self.lower_opaque(node)
        parts = self.lower_list(node)
        if node.child_by_field_name("length"):
            return tree.SequenceExpression(span, "array", parts[:1], parts[-1])
        return tree.SequenceExpression(span, "array", parts)

    def _lower_range(self, node: Node, span: SourceRange) -> Expression:
        children = [child for child in node.children if not child.is_extra]
        ends = {"start": children[0], "end": children[-1]}
        fields = [(name, self.lower_expression(end)) for name, end in ends.items() if end.is_named]
        name = _RANGES[children[0].is_named, children[-1].is_named]
        inclusive = any(child.type in ("..=", "...") for child in children)
        return tree.StructExpression(span, name + "Inclusive" * inclusive, fields)

    def _lower_struct(self, node: Node, span: SourceRange) -> Expression:
        path, body = (
            self.reader.read_path(node.child_by_field_name("name")),
            node.child_by_field_name("body"),
        )
        if path is None or (body and any(child.is_error for child in body.children)):
            return self.lower_opaque(node)
        struct = tree.StructExpression(span, path, [])
        for part, attributes in items.list_enabled_children(body, self.module):
            # Here an attribute is a child of the field that it is on.
            enabled = items.list_enabled_children(part, self.module)
            if part.type == "base_field_initializer":
                struct.base = self._lower_last_child(part)
            elif enabled and (part.type != "field_initializer" or len(enabled) == 2):
                is_conditional = attributes.is_conditional or enabled[0][1].is_conditional
                lower = self.lower_opaque if is_conditional else self.lower_expression
                struct.fields.append((get_name(enabled[0][0]), lower(enabled[-1][0])))
        return struct

    def _lower_if(self, node: Node, span: SourceRange) -> Expression:
        inner = self._create_child_scope()
        condition, then = (
            inner._lower_child(node, "condition"),
            inner._lower_child(node, "consequence"),
        )
        otherwise = node.child_by_field_name("alternative")
        return tree.If(
            span, condition, then, self.lower_expression(otherwise) if otherwise else None
        )

    def _lower_match(self, node: Node, span: SourceRange) -> Expression:
        body = node.child_by_field_name("body")
        arms = []
        for arm in list_children(body):
            head = arm.child_by_field_name("pattern")
            if head is None or head.has_error:
                return self.lower_opaque(node)
            enabled = [
                attributes
                for child, attributes in items.list_enabled_children(arm, self.module)
                if child == head
            ]
            if enabled:
                inner = self._create_child_scope()
                pattern = inner.lower_pattern(head.children[0], refutable=True)
                guard = inner._lower_child(head, "condition") if head.child_count > 2 else None
                if enabled[0].is_conditional:
                    guard = tree.OpaqueExpression(span, [])
                arms.append(tree.Arm(pattern, guard, inner._lower_child(arm, "value")))
        return tree.MatchExpression(span, self._lower_child(node, "value"), arms)

    def _lower_loop(self, node: Node, span: SourceRange) -> Expression:
        inner, source = self._create_child_scope(), None
        if node.type == "for_expression":
            value = self._lower_child(node, "value")
            pattern = inner.lower_pattern(node.child_by_field_name("pattern"), refutable=False)
            source = tree.LetCondition(value.span, pattern, value)
        condition = (
            inner._lower_child(node, "condition") if node.type == "while_expression" else None
        )
        repeated = node.child_by_field_name("body") if source else node
        referenced_locals = self.list_referenced_locals(extract_words(repeated or node))
        may_exit = bool(_MAY_EXIT.search(node.text or b""))
        body = inner._lower_child(node, "body")
        return tree.Loop(
            span, _get_label(node), condition, source, body, referenced_locals, may_exit
        )

    def _lower_jump(self, node: Node, span: SourceRange) -> Expression:
        has_value = any(child.type != "label" for child in list_children(node))
        value = self._lower_last_child(node) if has_value else None
        return tree.Jump(span, node.children[0].type, _get_label(node), value)

    def _lower_try(self, node: Node, span: SourceRange) -> Expression:
        return tree.Try(span, self._lower_last_child(node))

    def _lower_await(self, node: Node, span: SourceRange) -> Expression:
        return tree.Await(span, self._lower_last_child(node))

    def _lower_closure(self, node: Node, span: SourceRange) -> Expression:
        inner = self._create_child_scope()
        parameters: list[tuple[Pattern, tree.TypeForm | None]] = []
        header = node.child_by_field_name("parameters")
        for parameter in header.children if header else ():
            if parameter.type == "parameter":
                mutable = any(child.type == "mutable_specifier" for child in parameter.children)
                target, type_node = map(parameter.child_by_field_name, ("pattern", "type"))
                pattern = inner.lower_pattern(target, refutable=False, mutable=mutable)
                parameters.append((pattern, self.reader.read_type(type_node)))
            elif parameter.type not in ("|", ",") and not parameter.is_extra:
                parameters.append((inner.lower_pattern(parameter, refutable=False), None))
        kinds = [child.type for child in node.children]
        referenced_locals = self.list_referenced_locals(extract_words(node))
        body = inner._lower_last_child(node)
        return tree.Lambda(
            span, parameters, body, referenced_locals, "move" in kinds, "async" in kinds
        )


# Keyed by tree-sitter node type.
_EXPRESSION_LOWERERS: dict[str, Callable[[Lowerer, Node, SourceRange], Expression]] = {
    "array_expression": Lowerer._lower_array,
    "assignment_expression": Lowerer._lower_assignment,
    "async_block": Lowerer._lower_closure,
    "await_expression": Lowerer._lower_await,
    "binary_expression": Lowerer._lower_binary,
    "block": Lowerer._lower_block,
    "break_expression": Lowerer._lower_jump,
    "call_expression": Lowerer._lower_call,
    "closure_expression": Lowerer._lower_closure,
    "compound_assignment_expr": Lowerer._lower_assignment,
    "const_block": Lowerer._lower_parenthesized,
    "continue_expression": Lowerer._lower_jump,
    "else_clause": Lowerer._lower_parenthesized,
    "field_expression": Lowerer._lower_field,
    "for_expression": Lowerer._lower_loop,
    "if_expression": Lowerer._lower_if,
    "index_expression": Lowerer._lower_index,
    "let_chain": Lowerer._lower_let_chain,
    "let_condition": Lowerer._lower_let_condition,
    "let_declaration": Lowerer._lower_let_declaration,
    "loop_expression": Lowerer._lower_loop,
    "macro_invocation": Lowerer._lower_macro_invocation,
    "match_expression": Lowerer._lower_match,
    "parenthesized_expression": Lowerer._lower_parenthesized,
    "range_expression": Lowerer._lower_range,
    "reference_expression": Lowerer._lower_reference,
    "return_expression": Lowerer._lower_jump,
    "struct_expression": Lowerer._lower_struct,
    "try_expression": Lowerer._lower_try,
    "tuple_expression": Lowerer._lower_tuple,
    "type_cast_expression": Lowerer._lower_type_cast,
    "unary_expression": Lowerer._lower_unary,
    "unit_expression": Lowerer._lower_tuple,
    "unsafe_block": Lowerer._lower_parenthesized,
    "while_expression": Lowerer._lower_loop,
}


def _get_start(span: SourceRange) -> int:
    return span.start


def _get_label(node: Node) -> str | None:
    return next((get_text(child) for child in node.children[:2] if child.type == "label"), None)
