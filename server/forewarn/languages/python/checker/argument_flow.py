"""Finds the expressions that the project passes for a parameter or a dataclass field."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import islice

from forewarn.languages.python.checker.name_resolution import NameResolver, Occurrence
from forewarn.languages.python.interpreter import budget_policy
from forewarn.languages.python.project_index.syntax_index import NamedScope
from forewarn.languages.python.syntax import ast_utils


def iter_arguments(resolver: NameResolver, binding: Occurrence) -> Iterator[Occurrence]:
    """Yield the default and the arguments of the parameter or class field `binding`."""
    parameter, owner = binding.node, binding.index.find_class(binding.node)
    if isinstance(parameter, ast.Name) and owner and binding.parent in owner.body:
        fields = [
            ast_utils.get_last_name(s.target) for s in owner.body if isinstance(s, ast.AnnAssign)
        ]
        yield from _iter_passed_values(resolver, binding.move_to(owner), fields, parameter.id)
    if not isinstance(parameter, ast.arg):
        return
    function = binding.index.find_scope(parameter, parameter.arg)
    if not isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults: dict[ast.arg, ast.expr | None] = {
        **dict(zip(reversed(positional), reversed(signature.defaults), strict=False)),
        **dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)),
    }
    if default := defaults.get(parameter):
        yield binding.move_to(default)
    names = [argument.arg for argument in positional]
    has_receiver = owner is not None and names[:1] in (["self"], ["cls"])
    if has_receiver and names.pop(0) == parameter.arg:
        return
    callee = owner if owner and function.name == "__init__" else function
    yield from _iter_passed_values(resolver, binding.move_to(callee), names, parameter.arg)
    # pytest passes the result of the fixture that has the parameter's name.
    yield from find_fixtures(resolver, binding, parameter.arg)


def _iter_passed_values(
    resolver: NameResolver, callee: Occurrence, positional_names: list[str], name: str
) -> Iterator[Occurrence]:
    assert isinstance(callee.node, NamedScope)
    for use in resolver.find_references(callee, callee.node.name):
        if isinstance(call := use.parent, ast.Call) and call.func is use.node:
            passed = dict(zip(positional_names, call.args, strict=False))
            passed.update((keyword.arg or "", keyword.value) for keyword in call.keywords)
            if name in passed:
                yield use.move_to(passed[name])


def find_fixtures(resolver: NameResolver, use: Occurrence, name: str) -> Iterator[Occurrence]:
    """Yield the pytest fixtures called `name` that are visible in the file of `use`."""
    imports = resolver.view.list_imports(use.path)
    paths = [use.path, *(path for path in imports if path.endswith("conftest.py"))]
    for path in resolver.view.filter_containing(paths, "fixture"):
        file = resolver.parse_file(path)
        for node in file.index.get_occurrences(name):
            decorators = getattr(node, "decorator_list", ())
            if any(ast_utils.get_last_name(getattr(d, "func", d)) == "fixture" for d in decorators):
                yield file.move_to(node)


def iter_return_values(function: Occurrence) -> Iterator[Occurrence]:
    for statement in ast_utils.walk_statements(getattr(function.node, "body", ())):
        if isinstance(statement, ast.Return) and statement.value:
            yield function.move_to(statement.value)


def may_have_foreign_class(resolver: NameResolver, value: Occurrence, package: str) -> bool:
    """Return whether `value` may be created by a project class, or outside `package`."""
    pending, visited = [value], {value.node}
    for use in islice(pending, budget_policy.MAX_ARGUMENT_SOURCES):
        node, sources = use.node, list[Occurrence]()
        if isinstance(node, ast.ClassDef):
            return True
        if resolver.is_imported(use) and not resolver.find_project_modules(use):
            if use.index.qualify_name(node).partition(".")[0] != package:
                return True
        elif isinstance(node, (ast.Name, ast.Attribute)):
            for binding in resolver.find_bindings(use):
                assigned = binding.index.find_assigned_value(binding.node)
                sources += iter_arguments(resolver, binding)
                sources += [binding] if isinstance(binding.node, NamedScope) else ()
                sources += [binding.move_to(assigned)] if assigned else ()
            sources += (
                [use.move_to(node.value)] if type(node) is ast.Attribute and not sources else ()
            )
        elif isinstance(node, ast.Call):
            sources.append(use.move_to(node.func))
        elif isinstance(node, NamedScope):
            sources += iter_return_values(use)
        pending += (source for source in sources if source.node not in visited)
        visited.update(source.node for source in sources)
    return False
