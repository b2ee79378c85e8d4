"""Extracts the non-local state that a file may change. All matching is by name."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from forewarn.languages.python.project_index.syntax_index import (
    SyntaxIndex,
    is_binding,
    list_strings,
)
from forewarn.languages.python.syntax import ast_utils, name_heuristics

Names = frozenset[str]

_PATCH_FUNCTIONS = frozenset({"patch", "object", "setattr", "delattr", "multiple"})
_CALL_FIELDS = ("mutators", "attribute_setters", "arguments", "literals", "forwarded")
_ENVIRONMENT_WRITERS = frozenset({"putenv", "setenv"})


class Effects(NamedTuple):
    # Attributes assigned on something imported.
    patched: Names = frozenset()
    # Mutated containers that are imported, or are an attribute of any object except `self`.
    mutated: Names = frozenset()
    # Attributes assigned on any other object except `self`.
    assigned: Names = frozenset()
    # Modules, classes and globals whose attributes are set by computed names.
    opened: Names = frozenset()
    # Functions that change an argument in place.
    mutators: Names = frozenset()
    # Those that do so by setting an attribute with a computed name.
    attribute_setters: Names = frozenset()
    # "CALLEE ARGUMENT", for each global or imported name that is passed to a call.
    arguments: Names = frozenset()
    # "CALLEE NAME", for each identifier that is passed as a string along with an imported name.
    literals: Names = frozenset()
    # "FUNCTION CALLEE", for each call to which a function passes one of its parameters.
    forwarded: Names = frozenset()
    # Attributes assigned on a parameter, and methods called on one for their effect.
    parameter_writes: Names = frozenset()
    imported_packages: Names = frozenset()
    base_classes: Names = frozenset()
    environment_variables: Names = frozenset()


def merge_effects(parts: Iterable[Effects]) -> Effects:
    """Return the union of `parts`, adding the arguments of mutating functions to `opened`."""
    merged = Effects(*(frozenset().union(*field) for field in zip(*parts, strict=True)))
    mutators = _add_forwarding_callers(merged.mutators, merged.forwarded)
    setters = _add_forwarding_callers(merged.attribute_setters, merged.forwarded)
    passed = {name for callee, name in map(str.split, merged.arguments) if callee in mutators}
    literal_names = {name for callee, name in map(str.split, merged.literals) if callee in setters}
    return merged._replace(opened=merged.opened | passed, patched=merged.patched | literal_names)


def drop_call_effects(effects: Effects) -> Effects:
    """Return the merged `effects` without the fields that only `merge_effects` reads."""
    return effects._replace(**dict.fromkeys(_CALL_FIELDS, frozenset()))


def encode_call_effects(effects: Effects) -> str:
    """Return the fields that `drop_call_effects` drops, one on each line."""
    return "\n".join(",".join(sorted(getattr(effects, field))) for field in _CALL_FIELDS)


def decode_call_effects(text: str) -> Effects:
    fields = (frozenset(line.split(",")) - {""} for line in text.split("\n"))
    return Effects(**dict(zip(_CALL_FIELDS, fields, strict=True)))


def _add_forwarding_callers(functions: Names, forwarded: Names) -> Names:
    """Return `functions` and those that pass a parameter on to one of them, transitively."""
    callers = defaultdict(list)
    for caller, callee in map(str.split, forwarded if functions else ()):
        callers[callee].append(caller)
    found = list(functions)
    for callee in found:
        found += callers.pop(callee, ())
    return frozenset(found)


def extract_effects(index: SyntaxIndex) -> Effects:
    return _EffectExtractor(index).extract_effects()


class _EffectExtractor:
    def __init__(self, index: SyntaxIndex) -> None:
        self._index = index
        self._found: dict[str, set[str]] = {field: set() for field in Effects._fields}
        self._has_computed_patch = False
        self._writes_environment = False

    def extract_effects(self) -> Effects:
        index, found = self._index, self._found
        for attribute in filter(is_binding, index.get_nodes(ast.Attribute)):
            self._add_attribute_write(attribute.value, attribute.attr)
        for subscript in filter(is_binding, index.get_nodes(ast.Subscript)):
            self._add_container_write(subscript.value)
        for call in index.get_nodes(ast.Call):
            self._add_call(call)
        for definition in index.get_nodes(ast.ClassDef):
            bases = (b.value if isinstance(b, ast.Subscript) else b for b in definition.bases)
            found["base_classes"].update(map(self._get_original_name, bases))
        found["imported_packages"].update(name.partition(".")[0] for name in index.imports.values())
        # A computed name is in practice one of the file's own literals.
        if self._has_computed_patch:
            found["patched"].update(filter(str.isidentifier, list_strings(index.tree)))
        if self._writes_environment:
            keywords = (keyword.arg or "" for keyword in index.get_nodes(ast.keyword))
            names = (*list_strings(index.tree), *keywords)
            found["environment_variables"].update(filter(_is_variable_name, names))
        return Effects(**{field: frozenset(names - {""}) for field, names in found.items()})

    def _get_original_name(self, node: ast.AST) -> str:
        """Return the last name of `node`, as it is called where it is defined."""
        return self._index.qualify_name(node).rpartition(".")[2] or ast_utils.get_last_name(node)

    def _is_imported(self, node: ast.AST, *, follow_alias: bool = True) -> bool:
        index, root = self._index, ast_utils.get_root_name(node)
        if root is None or root in index.imports or "*" in index.imports:
            return root is not None and not self._is_receiver(node)
        return follow_alias and any(
            self._is_imported(value, follow_alias=False) for value in self._find_alias_targets(node)
        )

    def _find_alias_targets(self, node: ast.AST) -> list[ast.expr]:
        """Return the dotted names that the root variable of `node` may alias."""
        index, root = self._index, ast_utils.get_root_name(node) or ""
        if self._is_receiver(node):
            return []
        bindings = index.find_bindings(root, index.find_scope(node, root))
        values = (index.find_assigned_value(b) for b in bindings if isinstance(b, ast.Name))
        elements = (e for value in values if value for e in getattr(value, "elts", [value]))
        return [element for element in elements if ast_utils.get_dotted_name(element)]

    @staticmethod
    def _is_receiver(node: ast.AST) -> bool:
        return ast_utils.get_root_name(node) == "self"

    def _add_attribute_write(self, owner: ast.expr, name: str) -> None:
        if self._is_parameter(owner):
            self._found["parameter_writes"].add(name)
        if self._is_imported(owner):
            self._found["patched"].add(name)
        elif ast_utils.get_dotted_name(owner) != "self":
            self._found["assigned"].add(name)

    def _add_container_write(self, container: ast.expr) -> None:
        while isinstance(container, ast.Subscript):
            container = container.value
        name = self._get_original_name(container)
        if isinstance(container, ast.Attribute) and name == "__dict__":
            self._add_computed_write(container.value)
        elif isinstance(container, ast.Call) and ast_utils.get_last_name(container.func) == "vars":
            for owner in container.args:
                self._add_computed_write(owner)
        elif name == "environ":
            self._writes_environment = True
        elif not self._is_receiver(container):
            if isinstance(container, ast.Attribute) or self._is_imported(container):
                self._found["mutated"].update((name, ast_utils.get_last_name(container)))
                self._found["mutated"].update(
                    map(ast_utils.get_last_name, self._find_alias_targets(container))
                )
            self._add_parameter_write(container)

    def _add_computed_write(self, owner: ast.expr) -> None:
        if ast_utils.get_dotted_name(owner) == "self":
            return
        self._has_computed_patch = self._has_computed_patch or self._is_imported(owner)
        self._add_parameter_write(owner)
        self._found["attribute_setters"].add(self._find_parameter_owner(owner))
        opened = self._found["opened"]
        for target in (owner, *self._find_alias_targets(owner)):
            if isinstance(target, ast.Attribute) or self._is_global(target):
                opened.add(self._get_original_name(target))
        if not isinstance(owner, (ast.Name, ast.Attribute)):
            # Such as `sys.modules["config"]`.
            opened.update(text.rpartition(".")[2] for text in list_strings(owner))
        is_own_class = ast.unparse(owner) in ("cls", "type(self)", "self.__class__")
        function = self._index.find_function(owner)
        # That hook writes to the class that is being defined, and is evaluated then.
        is_hook = getattr(function, "name", "") == "__init_subclass__"
        if is_own_class and not is_hook and (definition := self._index.find_class(owner)):
            opened.add(definition.name)

    def _add_parameter_write(self, target: ast.expr) -> None:
        self._found["mutators"].add(self._find_parameter_owner(target))

    def _find_parameter_owner(self, node: ast.expr) -> str:
        """Return the callee's name for the function whose parameter is the root of `node`."""
        root = ast_utils.get_root_name(node) or ""
        scope = self._index.find_scope(node, root)
        if scope is None or all(p.arg != root for p in ast_utils.list_parameters(scope.args)):
            return ""
        name = getattr(scope, "name", "")
        definition = self._index.find_class(scope) if name == "__init__" else None
        return definition.name if definition else name

    def _is_parameter(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name) or node.id == "self":
            return False
        bindings = self._index.find_bindings(node.id, self._index.find_scope(node, node.id))
        return any(isinstance(binding, ast.arg) for binding in bindings)

    def _is_global(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self._index.find_scope(node, node.id) is None

    def _add_call(self, call: ast.Call) -> None:
        name = ast_utils.get_last_name(call.func)
        is_method = isinstance(call.func, ast.Attribute)
        if isinstance(call.func, ast.Attribute) and name in ast_utils.MUTATING_METHODS:
            self._add_container_write(call.func.value)
        is_for_effect = name.endswith("_") or isinstance(self._index.parents[call], ast.Expr)
        if is_for_effect and self._is_parameter(getattr(call.func, "value", call)):
            self._found["parameter_writes"].add(name)
        patches_container = name in ("setitem", "delitem") or (name == "dict" and is_method)
        if patches_container and call.args:
            self._add_container_write(call.args[0])
        self._writes_environment = self._writes_environment or name in _ENVIRONMENT_WRITERS
        if name_heuristics.MOCK_HELPER.search(name):
            # A test suite's own helper may take the attribute's name at any position.
            values = (getattr(argument, "value", None) for argument in call.args)
            self._found["patched"].update(value for value in values if isinstance(value, str))
        if name in _PATCH_FUNCTIONS or patches_container:
            self._add_patch(call, name)
        for keyword in call.keywords:
            if keyword.arg == "namespace":
                self._add_computed_write(keyword.value)
        self._add_arguments(call)

    def _add_patch(self, call: ast.Call, name: str) -> None:
        ends = [
            argument.values[-1]
            if isinstance(argument, ast.JoinedStr) and argument.values
            else argument
            for argument in call.args[:2]
        ]
        values = (end.value for end in ends if isinstance(end, ast.Constant))
        names = [value.rpartition(".")[2] for value in values if isinstance(value, str)]
        self._found["patched"].update(names, (keyword.arg or "" for keyword in call.keywords))
        if not names and len(call.args) >= 2 and name in ("setattr", "delattr", "object"):
            self._add_computed_write(call.args[0])

    def _add_arguments(self, call: ast.Call) -> None:
        callee = self._get_original_name(call.func)
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
            root = ast_utils.get_root_name(argument)
            if not callee or root in (None, "self") or isinstance(argument, ast.Subscript):
                continue
            if self._index.find_scope(argument, root) is None or root in self._index.imports:
                self._found["arguments"].add(f"{callee} {self._get_original_name(argument)}")
                if root in self._index.imports:
                    values = (getattr(other, "value", None) for other in call.args)
                    names = (v for v in values if isinstance(v, str) and v.isidentifier())
                    self._found["literals"].update(f"{callee} {name}" for name in names)
            elif owner := self._find_parameter_owner(argument):
                self._found["forwarded"].add(f"{owner} {callee}")


def _is_variable_name(text: str) -> bool:
    return text.isidentifier() and text.isupper()
