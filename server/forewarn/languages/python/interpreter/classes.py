"""Class creation, and member lookup along the MRO."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TypeVar

from forewarn.absint.budget import AnalysisAborted
from forewarn.absint.undo_log import MISSING
from forewarn.absint.values import Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function, Method, MethodWrapper, Property
from forewarn.languages.python.domain.classes import COMPILED, OBJECT, TYPE, Class
from forewarn.languages.python.domain.containers import Tuple
from forewarn.languages.python.domain.errors import ABORT_EXCEPTIONS, PythonError
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.mutable import CLOBBERED, STATE
from forewarn.languages.python.domain.unknowns import (
    Native,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import NONE, Const, Instance, get_string
from forewarn.languages.python.interpreter import (
    attributes,
    builtin_registry,
    calls,
    expressions,
    functions,
    namespaces,
    statements,
)
from forewarn.languages.python.interpreter.state import InterpreterState
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source

T = TypeVar("T")

# The methods that an opaque class decorator is likely to have generated.
_GENERATED = frozenset(
    {"__init__", "__new__", "__eq__", "__hash__", "__lt__", "__le__", "__gt__", "__ge__"}
    | {"__setattr__"}
)
_METACLASS_HOOKS = ("__new__", "__init__", "__prepare__")


def define_class(state: InterpreterState, node: ast.ClassDef) -> Value:
    frame = state.frame
    decorators = [
        expressions.evaluate_expression(state, decorator_node)
        for decorator_node in node.decorator_list
    ]
    cls = Class(node.name, frame.module.name, frame.source)
    # `Base[T]` inherits from `Base`.
    bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
    options = {
        keyword.arg: expressions.evaluate_expression(state, keyword.value)
        for keyword in node.keywords
    }
    set_bases(
        state,
        cls,
        [expressions.evaluate_expression(state, base) for base in bases],
        options.get("metaclass"),
    )
    body = frame.source.get_body(node)
    cls.fields = {
        statement.target.id: statement.annotation
        for statement in body.list_annotated_assignments()
        if isinstance(statement.target, ast.Name)
    }
    # A dataclass is built from the values in its body before any of them is frozen.
    is_dataclass = any(
        "dataclass" in (ast_utils.get_dotted_name(decorator) or ast.unparse(decorator))
        for decorator in node.decorator_list
    )
    if frame.cursor is not None and not frame.variables and not is_dataclass:
        parent = frame.cursor.namespace
        cls.namespace = namespaces.LazyNamespace(frame.source, frame.module, body, cls, parent)
    else:
        _run_body(state, cls, body.list_statements())
    apply_metaclass(state, cls)
    _initialize_subclass(state, cls, options)
    result: Value = cls
    for decorator in reversed(decorators):
        opaque_call_count = state.evidence.opaque_call_count
        decorated = calls.call_value(state, decorator, Arguments([result]))
        if state.evidence.opaque_call_count > opaque_call_count or isinstance(decorated, Unknown):
            state.undo_log.write_slot(cls.slots, STATE, CLOBBERED)
        # In a library, an opaque decorator is assumed to return the class.
        if not isinstance(decorated, Unknown):
            result = decorated
        elif frame.source.is_user:
            # The user's class may be replaced, as by a remote actor, or get injected arguments.
            result = ProbableValue(result)
    return result


def _initialize_subclass(
    state: InterpreterState, cls: Class, options: dict[str | None, Value]
) -> None:
    """Run the inherited `__init_subclass__`. An opaque one is treated like a decorator."""
    hook = find_member(state, cls, "__init_subclass__", after=cls)
    if not isinstance(hook, (MethodWrapper, ProbableValue)):
        return
    keywords = {name: value for name, value in options.items() if name not in (None, "metaclass")}
    arguments = Arguments([], keywords, has_unknown_keywords=None in options)
    opaque_call_count = state.evidence.opaque_call_count
    try:
        calls.call_value(state, attributes.bind_member(state, hook, cls, cls), arguments)
    except (PythonError, *ABORT_EXCEPTIONS):
        state.evidence.opaque_call_count += 1
    if state.evidence.opaque_call_count > opaque_call_count:
        state.undo_log.write_slot(cls.slots, STATE, CLOBBERED)


def set_bases(
    state: InterpreterState, cls: Class, bases: Sequence[Value], metaclass: Value | None
) -> None:
    parents = [
        base if isinstance(base, Class) else _create_opaque_base(base) for base in bases
    ] or [OBJECT]
    cls.bases = bases or [OBJECT]
    cls.mro = [cls, *_compute_mro(parents)]
    cls.has_opaque_base = any(parent.has_opaque_base for parent in parents)
    candidates = [parent.metaclass for parent in parents if parent.metaclass is not None]
    if isinstance(metaclass, Class):
        candidates.append(metaclass)
    cls.metaclass = max(candidates, key=lambda candidate: len(candidate.mro), default=None)
    is_opaque = metaclass is not None and not isinstance(metaclass, (Class, Native))
    cls.has_opaque_metaclass = is_opaque or any(
        parent.has_opaque_metaclass or isinstance(parent.opaque_base, Unknown) for parent in parents
    )


def apply_metaclass(state: InterpreterState, cls: Class) -> None:
    """Run a model's metaclass hooks on `cls`. Any other such hook makes the metaclass opaque."""
    if cls.metaclass is None:
        return
    hooks = [find_member(state, cls.metaclass, name) for name in _METACLASS_HOOKS]
    for hook in hooks:
        if isinstance(hook, Function) and hook.source.is_model:
            calls.call_value(state, hook, Arguments([cls]))
        elif isinstance(getattr(hook, "function", hook), (Function, ProbableValue)):
            cls.has_opaque_metaclass = True
            cls.slots.clear_lookup_caches()


def _create_opaque_base(base: Value) -> Class:
    cls = Class(getattr(base, "name", "?").rpartition(".")[2], "?")
    cls.opaque_base, cls.has_opaque_base = base, True
    cls.is_frozen = True
    cls.mro = [cls, OBJECT]
    return cls


def _compute_mro(parents: list[Class]) -> list[Class]:
    if len(parents) == 1:
        return list(parents[0].mro)
    pending = [*(list(parent.mro) for parent in parents), list(parents)]
    order: list[Class] = []
    while pending := [sequence for sequence in pending if sequence]:
        heads = (sequence[0] for sequence in pending)
        head = next((h for h in heads if not any(h in sequence[1:] for sequence in pending)), None)
        if head is None:
            raise AnalysisAborted
        order.append(head)
        pending = [sequence[1:] if sequence[0] is head else sequence for sequence in pending]
    return order


def _run_body(state: InterpreterState, cls: Class, block: list[ast.stmt]) -> None:
    outer = state.frame
    frame = Frame(outer.source, outer.module, functions.find_closure(outer) or outer)
    frame.variables = cls.slots
    frame.owner = cls
    frame.is_class_body = True
    frame.caller = outer
    frame.is_checked = outer.is_checked
    state.frame = frame
    try:
        statements.execute_block(state, block)
    finally:
        state.frame = outer
    for name, member in list(cls.slots.items()):
        call_set_name(state, cls, name, member)


def call_set_name(state: InterpreterState, owner: Class | None, name: str, member: Value) -> None:
    if isinstance(member, Instance) and not member.is_frozen and owner is not None:
        hook = attributes.find_special_method(state, member, "__set_name__")
        if hook is not None and not isinstance(hook, Unknown):
            calls.call_value(state, hook, Arguments([owner, Const(name)]))


def get_own_member(cls: Class, name: str) -> Value | None:
    member: Value | None = cls.slots.get(name)
    if member is not None:
        return member
    if cls.namespace is not None:
        member = cls.namespace.get_value(name)
    elif cls.host is not None:
        return builtin_registry.get_member(cls.host, name)
    if member is None and "__" in name and name.startswith(f"_{cls.name.lstrip('_')}__"):
        return get_own_member(cls, name[name.index("__", 1) :])
    return member


def find_member(
    state: InterpreterState, cls: Class, name: str, after: Class | None = None
) -> Value | None:
    """Return the unbound attribute `name` of `cls`, None if absent, or `PossiblyUnbound`."""
    if after is not None or name in state.escapes.invalidated_names:
        return _search_mro(state, cls, name, after)
    member: Value | None = cls.member_cache.get(name, MISSING)
    if member is MISSING:
        member = _search_mro(state, cls, name, None)
        # While a body is being evaluated, a result may be provisional, so it is not cached.
        if not state.modules.libraries.depth or cls.host is not None:
            if not cls.member_cache:
                for base in (base for base in cls.mro if base.host is None):
                    base.slots.subclasses.add(cls)
            cls.member_cache[name] = member
    return member


def _search_mro(
    state: InterpreterState, cls: Class, name: str, after: Class | None
) -> Value | None:
    order = cls.mro if after is None else cls.mro[cls.mro.index(after) + 1 :]
    may_have_more = False
    for base in order:
        member = get_own_member(base, name)
        if member is not None:
            return (
                member
                if base.host is not None
                else _widen_if_reassigned(state, cls, base, name, member)
            )
        if base.opaque_base is not None:
            return PossiblyUnbound()
        if name == "__hash__" and get_own_member(base, "__eq__") is not None:
            # Defining `__eq__` removes the inherited hash, though a decorator may add another.
            is_written = (
                base.namespace is not None and not base.slots and not base.has_opaque_metaclass
            )
            return (
                NONE
                if is_written and base.source and not base.source.is_model
                else PossiblyUnbound()
            )
        if (
            base is COMPILED
            and not _is_static_hook(name)
            and name not in get_declared_names(state, cls, "_absent_members")
        ):
            return PossiblyUnbound()
        escape_level = base.slots.get(STATE)
        if (escape_level == CLOBBERED or base.has_opaque_metaclass) and name in _GENERATED:
            return PossiblyUnbound()
        may_have_more = may_have_more or base.has_opaque_metaclass or escape_level is not None
    if may_have_more or _may_be_stored(cls, name) or _may_be_set_by_subclass_hook(cls, name):
        return None if _is_static_hook(name) else PossiblyUnbound()
    return None


def _is_static_hook(name: str) -> bool:
    """Return whether `name` is a hook that opaque code almost never adds."""
    return name in _STATIC_HOOKS


_STATIC_HOOKS = frozenset(
    {"__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__new__", "__set_name__"}
    | {
        "__get__",
        "__set__",
        "__missing__",
        "__class__",
        "__init__",
        "__post_init__",
        "_immutable_fields",
        "_absent_members",
        "_mutating_members",
        "_virtual_bases",
    }
)


def _may_be_stored(cls: Class, name: str) -> bool:
    return _query_sources(
        cls,
        ("class store", name),
        lambda source: not source.is_model and source.writes.rewrites_class_attribute(name),
    )


def _may_be_set_by_subclass_hook(cls: Class, name: str) -> bool:
    return name[:1] != "_" and _query_sources(
        cls, ("equip", ""), lambda source: source.writes.sets_subclass_attributes
    )


def _widen_if_reassigned(
    state: InterpreterState, cls: Class, owner: Class, name: str, member: Value
) -> Value:
    if isinstance(member, Unknown) or (owner.source and owner.source.is_model):
        return member
    if state.escapes.is_patched(name, member) or _may_be_stored(cls, name):
        return ProbableValue(member)
    # A subclass hook that replaces a method does so with a wrapper that calls it.
    if not isinstance(member, (Function, Property, MethodWrapper)) and _may_be_set_by_subclass_hook(
        cls, name
    ):
        return ProbableValue(member)
    is_data = (
        owner.source and owner.source.is_user and type(member) not in (Property, MethodWrapper)
    )
    if is_data and any(state.escapes.is_reconfigured(base.name, name, member) for base in cls.mro):
        return ProbableValue(member, member.origins)
    source = owner.source if owner.is_frozen and not isinstance(member, Function) else None
    if source and source.is_user and source.writes.sets_attributes_of(owner.name):
        return ProbableValue(member)
    if cls.has_opaque_metaclass and not (
        owner.is_frozen and not owner.has_opaque_metaclass and isinstance(member, Function)
    ):
        return ProbableValue(member)
    return member


def is_native_method(member: Value | None) -> bool:
    return member is None or type(member) is Method


def _memoize_query(cls: Class, key: object, compute: Callable[[], T]) -> T:
    if key not in cls.query_cache:
        cls.query_cache[key] = compute()
    result: T = cls.query_cache[key]
    return result


def get_sources(cls: Class) -> Sequence[Source]:
    return _memoize_query(cls, "sources", lambda: list({c.source: 0 for c in cls.mro if c.source}))


def _query_sources(cls: Class, key: tuple[str, str], predicate: Callable[[Source], bool]) -> bool:
    """Return whether `predicate` holds for the source file of any class in the MRO of `cls`."""
    result = cls.query_cache.get(key)
    if result is None:
        result = cls.query_cache[key] = any(map(predicate, get_sources(cls)))
    return bool(result)


def may_store_attribute(cls: Class, name: str) -> bool:
    return _query_sources(cls, ("store", name), lambda source: source.writes.stores_attribute(name))


def may_rewrite_attribute(cls: Class, name: str) -> bool:
    return _query_sources(
        cls, ("rewrite", name), lambda source: source.writes.rewrites_attribute(name)
    )


def may_mutate_attribute(cls: Class, name: str) -> bool:
    return _query_sources(
        cls, ("mutate", name), lambda source: source.writes.mutates_container(name)
    )


def may_set_computed_attributes(cls: Class) -> bool:
    return _query_sources(
        cls, ("computed", ""), lambda source: source.writes.sets_computed_attributes
    )


def is_user_class(cls: Class) -> bool:
    return _query_sources(cls, ("user", ""), lambda source: source.is_user)


def may_set_any_field(cls: Class) -> bool:
    """Return whether opaque code may set fields on an instance that `cls` itself never sets."""
    return is_user_class(cls) or may_set_computed_attributes(cls) or cls.has_opaque_metaclass


def is_compiled(cls: Class) -> bool:
    return COMPILED in cls.mro


def is_partial_model(cls: Class) -> bool:
    """Return whether only models define `cls`, so that it lacks members of the real class."""
    sources = get_sources(cls)
    return bool(sources) and all(source.is_model for source in sources) and not is_compiled(cls)


def get_declared_names(state: InterpreterState, cls: Class, attribute: str) -> frozenset[str]:
    """Return the names in the tuple `attribute`, by which a model describes `cls`."""

    def read_names() -> frozenset[str]:
        is_modelled = any(source.is_model for source in get_sources(cls))
        names = find_member(state, cls, attribute) if is_modelled else None
        return frozenset(
            filter(None, map(get_string, names.items if isinstance(names, Tuple) else ()))
        )

    return _memoize_query(cls, attribute, read_names)


def get_immutable_fields(state: InterpreterState, cls: Class) -> frozenset[str] | None:
    """Return the fields that the model of `cls` declares immutable, or None if there are none."""
    fields: frozenset[str] | None = cls.query_cache.get("_immutable_fields")
    return (
        get_declared_names(state, cls, "_immutable_fields") if fields is None else fields
    ) or None


def get_host_base(cls: Class) -> type:
    """Return the first built-in class in the MRO of `cls`."""
    return _memoize_query(cls, "host", lambda: next(c.host for c in cls.mro if c.host is not None))


def get_metaclass(cls: Class) -> Class:
    return TYPE if cls.metaclass is None else cls.metaclass


def list_own_names(cls: Class) -> list[str]:
    assigned = [name for name in cls.slots if name != STATE]
    return list(dict.fromkeys([*(cls.namespace.list_names() if cls.namespace else ()), *assigned]))
