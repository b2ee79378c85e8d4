"""Lowers macro calls in a body: standard macros by built-in handlers, others by expansion."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from forewarn.absint.truth import MAYBE, YES
from forewarn.languages.rust.semantics.items import MacroItem, extract_words
from forewarn.languages.rust.syntax import reparsing, tree
from forewarn.languages.rust.syntax.expansion import ExpansionError, find_expression_end
from forewarn.languages.rust.syntax.formats import (
    COMPARISON_ASSERTS,
    PANIC_MACROS,
    parse_format_string,
    parse_string_literal,
)
from forewarn.languages.rust.syntax.parsing import SourceRange, get_text
from forewarn.languages.rust.syntax.tokens import Token, split_tokens, stringify_tokens
from forewarn.languages.rust.syntax.tree import Expression, Format, Literal

if TYPE_CHECKING:
    from forewarn.languages.rust.semantics.lowering import Lowerer

_TOKENS_PER_EXPANSION = 30
_LOGGING_MACROS = frozenset({"trace", "debug", "info", "warn", "error", "log", "event", "span"})
# Macros that are known not to return from the function, even if they cannot be expanded.
_NON_EXITING_MACROS = re.compile(
    r"(\w+_)?span|json|env|option_env|include_\w+|line|file|column|module_path|anyhow|pin"
    r"|is_\w+_detected|const_error|const_eval_select|offset_of"
)


def may_declare_variables(call: Node) -> bool:
    name = get_text(call.child_by_field_name("macro")).rpartition(":")[2].strip()
    is_standard = name in _HANDLERS and not name.startswith("cfg")
    return not (is_standard or name in _LOGGING_MACROS or name == "bail")


class MacroLowerer:
    def __init__(self, lowerer: Lowerer) -> None:
        self._lowerer = lowerer
        self._name = ""

    def lower_expression(self, node: Node) -> Expression:
        lowerer = self._lowerer
        lazy_lowerer = lowerer.with_source(
            lowerer.source, lowerer.filter_scope(extract_words(node))
        )
        return tree.LazyMacroCall(
            lowerer.source.get_span(node), lambda: MacroLowerer(lazy_lowerer)._expand_call(node)
        )

    def lower_statement(self, node: Node) -> Expression:
        """Lower `node`, expanding it eagerly if it may declare a variable for later statements."""
        return (
            self._expand_call(node) if may_declare_variables(node) else self.lower_expression(node)
        )

    def _expand_call(self, node: Node) -> Expression:
        lowerer = self._lowerer
        path = lowerer.reader.read_path(node.child_by_field_name("macro"))
        span = lowerer.source.get_span(node)
        if path is None or node.children[-1].type != "token_tree":
            return lowerer.lower_opaque(node)
        self._name = name = path.segments[-1].name
        unit = path.scope.unit
        is_shadowed = any(
            name in module.namespace.macros for module in path.scope.iterate_ancestors()
        )
        is_built_in = name in _HANDLERS and (unit.is_standard or not is_shadowed)
        if name.startswith("const_"):
            is_built_in = is_built_in and unit.is_standard
        try:
            tokens = reparsing.get_macro_arguments(lowerer.source, node)
            if is_built_in and not self._is_imported(path, node):
                return _HANDLERS[name](self, tokens, span)
            macro = lowerer.module.resolve_macro_call(path, lowerer.source, node)
            if name in _LOGGING_MACROS and (
                not macro or macro.module.unit.name in ("log", "tracing")
            ):
                return tree.SequenceExpression(span, "tuple", [])
            if macro and macro.debug_definition:
                return self._expand_by_profile(macro.debug_definition, macro, tokens, span)
            if macro:
                return self._expand_by_rules(macro, tokens, span)
        except (ExpansionError, RecursionError):
            pass
        return tree.OpaqueExpression(
            span,
            lowerer.list_referenced_locals(extract_words(node)),
            not _NON_EXITING_MACROS.fullmatch(name),
        )

    def _is_imported(self, path: tree.Path, node: Node) -> bool:
        """Return whether `path` resolves to another crate's macro instead of the standard one."""
        first, scope = path.segments[0].name, path.scope
        if scope.unit.is_standard or first in ("std", "core", "alloc") or first.startswith("cfg_"):
            return False
        if len(path.segments) == 1 and first not in scope.self_module.namespace.entries:
            return False
        macro = scope.resolve_macro_call(path, self._lowerer.source, node)
        return bool(macro and not macro.module.unit.is_standard)

    def _expand_by_profile(
        self, debug: MacroItem, release: MacroItem, tokens: list[Token], span: SourceRange
    ) -> Expression:
        if debug.may_declare_variables or release.may_declare_variables:
            raise ExpansionError
        expansions = [self._expand_by_rules(macro, tokens, span) for macro in (debug, release)]
        return tree.ProfileDependent(span, *expansions)

    def _expand_by_rules(
        self, macro: MacroItem, tokens: list[Token], span: SourceRange
    ) -> Expression:
        context = self._lowerer.context
        context.remaining_expansions -= 1 + len(tokens) // _TOKENS_PER_EXPANSION
        if context.remaining_expansions < 0:
            raise ExpansionError
        return self._lower_block(macro.expand_call(tokens, span), span)

    def _lower_block(self, tokens: Sequence[Token], span: SourceRange) -> Expression:
        source, body = reparsing.parse_block(tokens, span)
        block = self._lowerer.with_source(source).lower_statements(body, span)
        return block if block.statements or not block.tail else block.tail

    def _lower_operand(self, tokens: Sequence[Token], span: SourceRange) -> Expression:
        source, node = reparsing.parse_expression(tokens, span)
        return self._lowerer.with_source(source).lower_expression(node)

    def _lower_cfg_select(self, tokens: list[Token], span: SourceRange) -> Expression:
        branches = self._lowerer.module.list_cfg_branches(tokens)
        if len(branches) > 1:
            raise ExpansionError
        return self._lower_block(branches[0], span)

    def _lower_to_unit(self, tokens: list[Token], span: SourceRange) -> Expression:
        return tree.SequenceExpression(span, "tuple", [])

    def _lower_string_macro(self, tokens: list[Token], span: SourceRange) -> Expression:
        text = stringify_tokens(tokens) if self._name == "stringify" else _evaluate_string(tokens)
        return tree.OpaqueExpression(span, []) if text is None else Literal(span, text, "str")

    def _lower_addr_of(self, tokens: list[Token], span: SourceRange) -> Expression:
        return tree.Unary(span, "&raw", self._lower_operand(tokens, span))

    def _lower_dbg(self, tokens: list[Token], span: SourceRange) -> Expression:
        return self._lower_operand(tokens, span)

    def _lower_cfg(self, tokens: list[Token], span: SourceRange) -> Expression:
        truth = self._lowerer.module.unit.configuration.evaluate_predicate(stringify_tokens(tokens))
        if truth is MAYBE:
            return tree.OpaqueExpression(span, [])
        return Literal(span, truth is YES, "bool")

    def _lower_vec(self, tokens: list[Token], span: SourceRange) -> Expression:
        source, node = reparsing.parse_array(tokens, span)
        array = self._lowerer.with_source(source).lower_expression(node)
        if not isinstance(array, tree.SequenceExpression):
            raise ExpansionError
        return tree.SequenceExpression(span, "vec", array.items, array.count)

    def _lower_matches(self, tokens: list[Token], span: SourceRange) -> Expression:
        subject, rest = _split_first_argument(tokens)
        pattern, *guard = split_tokens(
            rest[:-1] if rest and rest[-1].text == "," else rest, "if"
        ) or [[]]
        value = self._lower_operand(subject, span)
        inner = MacroLowerer(
            self._lowerer.with_source(self._lowerer.source, dict(self._lowerer.names))
        )
        source, node = reparsing.parse_pattern(pattern, span)
        lowerer = inner._lowerer.with_source(source)
        test = tree.LetCondition(span, lowerer.lower_pattern(node, refutable=True), value)
        return (
            tree.Binary(span, "&&", test, inner._lower_operand(guard[0], span)) if guard else test
        )

    def _lower_format(self, tokens: list[Token], span: SourceRange) -> Format:
        template, rest = _split_first_argument(tokens)
        text = _evaluate_string(template)
        if text is None:
            return Format(span, [(0, "")], [self._lower_operand(template, span)])
        message, index_by_name = Format(span, [], []), {}
        while rest:
            if len(rest) > 2 and rest[1].text == "=":
                index_by_name[rest[0].text] = len(message.arguments)
                rest = rest[2:]
            argument, rest = _split_first_argument(rest)
            message.arguments.append(self._lower_operand(argument, span))
        for piece in parse_format_string(text):
            if isinstance(piece, str):
                message.pieces.append(piece)
                continue
            if isinstance(name := piece.argument, str) and name not in index_by_name:
                index_by_name[name] = len(message.arguments)
                message.arguments.append(self._lower_captured_argument(name, template[0]))
            index = index_by_name[name] if isinstance(name, str) else name
            message.pieces.append((index, piece.spec) if index < len(message.arguments) else "{}")
        return message

    def _lower_captured_argument(self, name: str, template: Token) -> Expression:
        start = template.file.data.find(b"{" + name.encode(), template.start, template.end) + 1
        span = SourceRange(template.file, start, start and start + len(name.encode()))
        if local := self._lowerer.find_local(name, template.mark):
            return tree.Variable(span, local)
        return tree.PathExpression(span, self._lowerer.reader.create_path(name))

    def _lower_print(self, tokens: list[Token], span: SourceRange) -> Expression:
        return tree.BlockExpression(span, [self._lower_format(tokens, span)])

    def _lower_write(self, tokens: list[Token], span: SourceRange) -> Expression:
        sink, rest = _split_first_argument(tokens)
        message = self._lower_format(rest, span)
        message.pieces += ["\n"] * (self._name == "writeln")
        return tree.Write(span, self._lower_operand(sink, span), message)

    def _lower_panic(self, tokens: list[Token], span: SourceRange) -> Expression:
        prefix, default_message = PANIC_MACROS[self._name]
        message = self._lower_format(tokens, span)
        message.pieces.insert(0, prefix if tokens else default_message)
        return tree.Panic(span, message)

    def _build_assertion(
        self, condition: Expression, message: Expression, span: SourceRange
    ) -> Expression:
        return tree.If(
            span, condition, tree.SequenceExpression(span, "tuple", []), tree.Panic(span, message)
        )

    def _lower_assert(self, tokens: list[Token], span: SourceRange) -> Expression:
        condition, rest = _split_first_argument(tokens)
        message: Expression = Literal(
            span, f"assertion failed: {stringify_tokens(condition)}", "str"
        )
        if rest:
            message = self._lower_format(rest, span)
        return self._build_assertion(self._lower_operand(condition, span), message, span)

    def _lower_comparison_assert(self, tokens: list[Token], span: SourceRange) -> Expression:
        left, rest = _split_first_argument(tokens)
        right, rest = _split_first_argument(rest)
        operator = COMPARISON_ASSERTS[self._name]
        lets: list[Expression] = []
        operands: list[Expression] = []
        for operand in (self._lower_operand(left, span), self._lower_operand(right, span)):
            local = tree.Local(f"compared {len(lets)} {span.start}", False)
            lets.append(
                tree.Let(span, tree.BindingPattern(local), None, tree.Unary(span, "&", operand))
            )
            operands.append(tree.Variable(operand.span, local))
        pieces: list[str | tuple[int, str]] = [f"assertion `left {operator} right` failed"]
        pieces += [": ", (2, "")] if rest else []
        pieces += ["\n  left: ", (0, "?"), "\n right: ", (1, "?")]
        message = Format(span, pieces, [*operands, self._lower_format(rest, span)])
        condition = tree.Binary(span, operator, operands[0], operands[1])
        return tree.BlockExpression(span, lets, self._build_assertion(condition, message, span))

    def _lower_const_check(self, tokens: list[Token], span: SourceRange) -> Expression:
        """Lower the standard library's `const_panic!` or `const_assert!`.

        The arguments are a compile-time message, a run-time message and the latter's values.
        """
        pieces = split_tokens(tokens, ",")
        condition = pieces.pop(0) if self._name == "const_assert" else None
        if len(pieces) < 2:
            raise ExpansionError
        arguments = list(pieces[1])
        for name, *rest in filter(None, pieces[2:]):
            value = split_tokens(rest, "=")[1:] or [[name]]
            arguments += [name.with_text(","), name, name.with_text("="), *value[0]]
        message = self._lower_format(arguments, span)
        if condition is None:
            return tree.Panic(span, message)
        return self._build_assertion(self._lower_operand(condition, span), message, span)


# Keyed by the name of a standard macro.
_HANDLERS: dict[str, Callable[[MacroLowerer, list[Token], SourceRange], Expression]] = {
    **dict.fromkeys(PANIC_MACROS, MacroLowerer._lower_panic),
    **dict.fromkeys(COMPARISON_ASSERTS, MacroLowerer._lower_comparison_assert),
    **dict.fromkeys(("print", "println", "eprint", "eprintln"), MacroLowerer._lower_print),
    **dict.fromkeys(("format", "format_args", "const_format_args"), MacroLowerer._lower_format),
    **dict.fromkeys(("write", "writeln"), MacroLowerer._lower_write),
    **dict.fromkeys(("concat", "stringify"), MacroLowerer._lower_string_macro),
    **dict.fromkeys(("addr_of", "addr_of_mut"), MacroLowerer._lower_addr_of),
    **dict.fromkeys(("cfg_if", "cfg_select"), MacroLowerer._lower_cfg_select),
    # Whether these check anything depends on the profile.
    **dict.fromkeys(
        ("debug_assert", "debug_assert_eq", "debug_assert_ne"), MacroLowerer._lower_to_unit
    ),
    "assert_unsafe_precondition": MacroLowerer._lower_to_unit,
    **dict.fromkeys(("const_panic", "const_assert"), MacroLowerer._lower_const_check),
    "assert": MacroLowerer._lower_assert,
    "vec": MacroLowerer._lower_vec,
    "matches": MacroLowerer._lower_matches,
    "cfg": MacroLowerer._lower_cfg,
    "dbg": MacroLowerer._lower_dbg,
}


def _split_first_argument(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    end = find_expression_end(tokens, 0) if tokens else 0
    if end < len(tokens) and tokens[end].text != ",":
        raise ExpansionError
    return tokens[:end], tokens[end + 1 :]


def _evaluate_string(tokens: list[Token]) -> str | None:
    """Return the string that literals, `concat!` and `stringify!` in `tokens` form, or None."""
    texts = []
    for piece in split_tokens(tokens, ","):
        inner = piece[-1].inner if piece else None
        macro_name = piece[-3].text if len(piece) > 2 else ""
        if inner is not None and (macro_name == "concat" or len(piece) == 1):
            text = _evaluate_string(inner)
        elif inner is not None and macro_name == "stringify":
            text = stringify_tokens(inner)
        else:
            text = parse_string_literal(piece[0].text) if len(piece) == 1 else None
        if text is None:
            return None
        texts.append(text)
    return "".join(texts)
