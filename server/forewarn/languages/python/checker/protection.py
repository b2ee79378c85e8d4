"""Decides whether a use of a function is under a handler, a future or a host condition."""

from __future__ import annotations

import ast
import builtins
from dataclasses import dataclass, field
from itertools import islice

from forewarn.languages.python.checker.host_conditions import (
    HostConditions,
    Provenance,
    iter_conditions,
)
from forewarn.languages.python.checker.name_resolution import (
    NameResolver,
    Occurrence,
)
from forewarn.languages.python.interpreter import budget_policy, context_managers
from forewarn.languages.python.project_index.index import MAX_REFERENCE_FILES
from forewarn.languages.python.project_index.syntax_index import NamedScope
from forewarn.languages.python.syntax import ast_utils, name_heuristics


@dataclass(slots=True)
class ProtectionAnalysis:
    """The analysis for one error type. `class_names` holds the names of its class and bases."""

    resolver: NameResolver
    conditions: HostConditions
    class_names: frozenset[str]
    # Whether the error is a missing attribute or keyword, as code for another version raises.
    is_missing_name_error: bool
    _indirect_call_results: dict[str, bool] = field(default_factory=dict)

    def is_guarded(self, use: Occurrence) -> bool:
        """Return whether `use` is a fallback, or is under a condition on the host."""
        for test, is_requirement in iter_conditions(use.index, use.node):
            provenance = self.conditions.classify_expression(use.move_to(test))
            if provenance is Provenance.HOST and not is_requirement:
                return True
            if provenance is not Provenance.OTHER and self.is_missing_name_error:
                return True
        ancestors = (parent for _, parent in use.index.iter_scope_ancestors(use.node))
        return any(
            self.is_missing_name_error or is_fallback_handler(handler)
            for handler in ancestors
            if isinstance(handler, ast.ExceptHandler)
        )

    def is_in_host_table(self, use: Occurrence) -> bool:
        """Return whether `use` is a value of a dict that is only looked up by the host."""
        if not isinstance(table := use.parent, ast.Dict):
            return False
        targets = getattr(use.index.parents[table], "targets", [table])
        reads = [use.move_to(table)]
        if isinstance(name := targets[0], ast.Name):
            reads = self.resolver.find_references(use.move_to(name), name.id)
        return bool(reads) and all(map(self._is_looked_up_by_host, reads))

    def _is_looked_up_by_host(self, table: Occurrence) -> bool:
        lookup = table.parent
        if isinstance(lookup, ast.Attribute):
            lookup = table.index.parents[lookup]
        return lookup is not None and self._has_host_key(table.move_to(lookup))

    def _has_host_key(self, lookup: Occurrence) -> bool:
        key = _find_lookup_key(lookup)
        return key is not None and self.conditions.classify_expression(key) is Provenance.HOST

    def is_handled(self, use: Occurrence) -> bool:
        """Return whether the function that `use` refers to is run where the error is handled."""
        if self.is_caught(use):
            return True
        call = use.index.find_call(use.parent if is_called(use) and use.parent else use.node)
        if is_called(use):
            # The call may only create a coroutine or generator, which the outer call runs.
            return self._is_deferred(use, call)
        if self._is_deferred(use, call):
            return True
        if call is not None and name_heuristics.RECOVERING_CALLABLE.search(
            self._get_library_name(use, call)
        ):
            return True
        return self._may_reach_protected_call(use, call)

    def _may_reach_protected_call(self, use: Occurrence, call: ast.Call | None) -> bool:
        """Return whether the function value `use`, perhaps passed to `call`, is run protected."""
        if call is not None and self._may_callee_recover(use.move_to(call.func)):
            return True
        function = use.index.find_function(use.node)
        if function is None:
            return self._has_protected_indirect_call(use.path)
        # A function that is stored in a field may be called by another method.
        scope = use.index.find_class(function) or function
        return any(map(self._is_dispatched_safely, self._list_indirect_callees(use.move_to(scope))))

    def _is_deferred(self, use: Occurrence, call: ast.Call | None) -> bool:
        """Return whether `call` stores the error of its argument instead of raising it."""
        if call is None:
            # The coroutines may be collected in a variable first.
            function = use.index.find_function(use.node)
            is_awaited = isinstance(use.index.parents.get(use.parent or use.node), ast.Await)
            calls = (
                ast_utils.walk_tree(function) if isinstance(function, ast.AsyncFunctionDef) else ()
            )
            return not is_awaited and any(map(_collects_exceptions, calls))
        is_unwrapped = ast_utils.get_last_name(use.index.parents[call]) in ("result", "get")
        is_future = (
            ast_utils.get_last_name(call.func) in name_heuristics.FUTURE_FACTORIES
            and not is_unwrapped
        )
        return is_future or _collects_exceptions(call)

    def _get_library_name(self, use: Occurrence, expression: ast.expr) -> str:
        """Return the qualified name of the callee or decorator, unless the project defines it."""
        while isinstance(expression, ast.Call):
            expression = expression.func
        target = use.move_to(expression)
        names = []
        for binding in self.resolver.find_bindings(target):
            value = binding.index.find_assigned_value(binding.node)
            if isinstance(binding.node, NamedScope):
                return ""
            if isinstance(binding.node, ast.Name) and isinstance(value, ast.Call):
                names.append(binding.index.qualify_name(value.func))
        return " ".join([*names, use.index.qualify_name(expression)])

    def may_decorator_recover(self, decorator: Occurrence) -> bool:
        assert isinstance(decorator.node, ast.expr)
        if name := self._get_library_name(decorator, decorator.node):
            keywords = (keyword.arg or "" for keyword in getattr(decorator.node, "keywords", ()))
            return any(map(name_heuristics.RECOVERING_CALLABLE.search, (name, *keywords)))
        callee = decorator.move_to(getattr(decorator.node, "func", decorator.node))
        return self._may_callee_recover(callee)

    def _may_callee_recover(self, callee: Occurrence) -> bool:
        """Return whether the project's `callee` protects the call of a function passed to it."""
        for binding in self.resolver.find_bindings(callee):
            if not isinstance(binding.node, NamedScope):
                continue
            if self._may_definition_recover(binding, budget_policy.MAX_RECOVERY_HELPER_DEPTH):
                return True
            # A callee that does not call the function registers it, for other code to call.
            is_registrar = not self._list_indirect_callees(binding)
            if is_registrar and self._has_protected_indirect_call(binding.path):
                return True
        return False

    def _may_definition_recover(self, definition: Occurrence, depth: int) -> bool:
        """Return whether `definition`, or a helper within `depth` calls, protects a call."""
        indirect = self._list_indirect_callees(definition)
        if any(self._is_protected(call) or self.is_guarded(call) for call in indirect):
            return True
        for callee in _list_callees(definition.node):
            name = self._get_library_name(definition, callee)
            if name_heuristics.RECOVERING_CALLABLE.search(name):
                return True
            bindings = (
                () if name or not depth else self._find_project_definitions(definition, callee)
            )
            if any(self._may_definition_recover(helper, depth - 1) for helper in bindings):
                return True
        return False

    def _find_project_definitions(self, use: Occurrence, callee: ast.expr) -> list[Occurrence]:
        """Return the project's functions and classes that `callee`, or its own callee, may be."""
        while isinstance(callee, ast.Call):
            callee = callee.func
        bindings = self.resolver.find_bindings(use.move_to(callee))
        return [binding for binding in bindings if isinstance(binding.node, NamedScope)]

    def _list_indirect_callees(self, scope: Occurrence) -> list[Occurrence]:
        return list(filter(self._is_indirect, map(scope.move_to, _list_callees(scope.node))))

    def _has_protected_indirect_call(self, path: str) -> bool:
        """Return whether `path`, its imports or its importers make a protected indirect call."""
        if path not in self._indirect_call_results:
            view = self.resolver.view
            paths = dict.fromkeys(
                (path, *view.list_imports(path), *view.list_direct_importers(path))
            )
            files = map(self.resolver.parse_file, islice(paths, MAX_REFERENCE_FILES))
            callees = (callee for file in files for callee in self._list_indirect_callees(file))
            self._indirect_call_results[path] = any(map(self._is_dispatched_safely, callees))
        return self._indirect_call_results[path]

    def _is_protected(self, callee: Occurrence) -> bool:
        call = callee.index.parents[callee.node] if is_called(callee) else callee.node
        return self.is_caught(callee) or self._is_deferred(callee, callee.index.find_call(call))

    def _is_dispatched_safely(self, callee: Occurrence) -> bool:
        """Return whether `callee` is protected, or is looked up in a table by the host."""
        return self._has_host_key(callee) or self._is_protected(callee)

    @staticmethod
    def _is_indirect(callee: Occurrence) -> bool:
        """Return whether `callee` is a variable, item or field that may hold any function."""
        node, index = callee.node, callee.index
        if isinstance(node, ast.Name):
            bindings = index.find_bindings(node.id, index.find_scope(node, node.id))
            return any(isinstance(binding, (ast.Name, ast.arg)) for binding in bindings)
        if isinstance(node, ast.Attribute):
            stores = (n for n in index.get_occurrences(node.attr) if isinstance(n, ast.Attribute))
            values = (index.find_assigned_value(n) for n in stores if type(n.ctx) is ast.Store)
            return any(isinstance(value, ast.Name) for value in values)
        return isinstance(node, (ast.Subscript, ast.Call))

    def is_caught(self, use: Occurrence) -> bool:
        for child, parent in use.index.iter_scope_ancestors(use.node):
            is_tried = isinstance(parent, (ast.Try, ast.TryStar)) and child in parent.body
            if is_tried and any(map(self._may_handle, getattr(parent, "handlers", ()))):
                return True
        managers = _list_context_managers(use)
        return any(self._has_suppressing_name(use, m) for m in managers) or self.is_swallowed(use)

    def _has_suppressing_name(self, use: Occurrence, manager: ast.expr) -> bool:
        """Judge `manager` by its name, unless the project's source shows how it exits."""
        definitions = self._find_project_definitions(use, manager)
        is_visible = bool(definitions) and all(_defines_exit(found.node) for found in definitions)
        return context_managers.has_suppressing_name(manager, is_defined_by_user=is_visible)

    def is_swallowed(self, use: Occurrence) -> bool:
        """Return whether a context manager of the project around `use` may suppress errors."""
        expressions = (getattr(node, "func", node) for node in _list_context_managers(use))
        return any(
            self._may_swallow(use.move_to(node), budget_policy.MAX_MANAGER_FACTORY_DEPTH)
            for node in expressions
        )

    def _may_handle(self, handler: ast.ExceptHandler) -> bool:
        last = handler.body[-1]
        exits = (
            isinstance(statement, (ast.Return, ast.Continue, ast.Break))
            for statement in ast_utils.walk_statements(handler.body)
        )
        if isinstance(last, ast.Raise) and last.exc is None and not any(exits):
            return False
        return any(map(self._may_match, _list_caught_names(handler)))

    def _may_match(self, name: str) -> bool:
        name = getattr(getattr(builtins, name, None), "__name__", name)
        # Anything that is not named like a class may be a tuple of classes.
        is_class = name[:1].isupper() and not name.isupper()
        return name in self.class_names or not is_class or not self.class_names

    def _may_swallow(self, manager: Occurrence, depth: int) -> bool:
        """Follow `manager` through assignments and factories to a definition that swallows."""
        for binding in self.resolver.find_definitions(manager) if depth else ():
            node = binding.node
            if isinstance(node, ast.arg) and not is_called(manager):
                return True
            if isinstance(node, NamedScope) and context_managers.may_suppress_errors(node):
                return True
            statements = (
                ast_utils.walk_statements(node.body) if isinstance(node, NamedScope) else ()
            )
            values = [statement.value for statement in statements if type(statement) is ast.Return]
            values += [binding.index.find_assigned_value(node)] * isinstance(node, ast.expr)
            calls = (value for value in values if isinstance(value, ast.Call))
            from_libraries = (call for call in calls if self._get_library_name(binding, call))
            if any(map(context_managers.has_suppressing_name, from_libraries)):
                return True
            sources = (binding.move_to(getattr(v, "func", v)) for v in values if v is not None)
            if any(self._may_swallow(source, depth - 1) for source in sources):
                return True
        return False


def _defines_exit(definition: ast.AST) -> bool:
    """Return whether `definition` is a generator function, or a class with its own `__exit__`."""
    if isinstance(definition, ast_utils.FunctionNode):
        return ast_utils.is_generator(definition)
    names = (getattr(member, "name", "") for member in getattr(definition, "body", ()))
    return not {"__exit__", "__aexit__"}.isdisjoint(names)


def is_fallback_handler(handler: ast.ExceptHandler) -> bool:
    """Return whether `handler` may be for another version, rather than for failed I/O."""
    classes = (getattr(builtins, name, object) for name in _list_caught_names(handler))
    expected = (OSError, KeyboardInterrupt)
    return not all(isinstance(cls, type) and issubclass(cls, expected) for cls in classes)


@ast_utils.cache_on_node
def _list_callees(scope: ast.AST) -> list[ast.expr]:
    """Return the expressions in `scope` that are called, here or in a future."""
    calls = [node for node in ast_utils.walk_tree(scope) if isinstance(node, ast.Call)]
    futures = (
        call
        for call in calls
        if ast_utils.get_last_name(call.func) in name_heuristics.FUTURE_FACTORIES
    )
    jobs = (job for call in futures for job in call.args[:2] if not isinstance(job, ast.Call))
    return [*(call.func for call in calls), *jobs]


def _find_lookup_key(callee: Occurrence) -> Occurrence | None:
    """Return `key` if `callee` is, or was assigned, `table[key]` or `table.get(key)`."""
    node: ast.AST | None = callee.node
    if isinstance(node, ast.Name):
        bindings = callee.index.find_bindings(node.id, callee.index.find_scope(node, node.id))
        node = callee.index.find_assigned_value(bindings[0]) if bindings else None
    if isinstance(node, ast.Call) and ast_utils.get_last_name(node.func) == "get" and node.args:
        return callee.move_to(node.args[0])
    return callee.move_to(node.slice) if isinstance(node, ast.Subscript) else None


def _list_context_managers(use: Occurrence) -> list[ast.expr]:
    ancestors = use.index.iter_scope_ancestors(use.node)
    statements = (parent for child, parent in ancestors if isinstance(child, ast.stmt))
    return [item.context_expr for node in statements for item in getattr(node, "items", ())]


def _list_caught_names(handler: ast.ExceptHandler) -> list[str]:
    if handler.type is None:
        return ["BaseException"]
    return [ast_utils.get_last_name(node) for node in getattr(handler.type, "elts", [handler.type])]


def is_called(use: Occurrence) -> bool:
    return getattr(use.parent, "func", None) is use.node


def _collects_exceptions(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and any(
        keyword.arg == "return_exceptions" and getattr(keyword.value, "value", True)
        for keyword in node.keywords
    )
