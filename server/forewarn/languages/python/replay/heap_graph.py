"""Describes the values that a call can reach as flat tuples, from which they can be rebuilt.

A description names each reference by a token: the index of another node, or a library's own frozen
object. So two calls have equal descriptions exactly if their values are isomorphic, in whichever
evaluation and at whichever lines those were created.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from typing import Any, Final

from forewarn.absint.undo_log import LIBRARY_TIME, MISSING, PROJECT_TIME, Store
from forewarn.absint.values import Origin, Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import (
    BoundMethod,
    Builtin,
    Function,
    MethodWrapper,
    Property,
    Super,
)
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import (
    Dict,
    Entries,
    FrozenSet,
    List,
    Set,
    Slice,
    Tuple,
)
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import Generator, Iterator, Stream
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import ITEMS, STATE, Mutable
from forewarn.languages.python.domain.unknowns import (
    DeferredMethodCall,
    LiteralUnion,
    Native,
    PartialString,
    PossiblyUnbound,
    ProbableValue,
    Unknown,
)
from forewarn.languages.python.domain.values import Const, Instance
from forewarn.languages.python.domain.views import InstanceDict, View
from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.source import Source, SourceKind

Token = Any
Description = tuple[Any, ...]
# Maps each token of a description to its object.
Resolver = Callable[[Token], Any]


class UnsupportedValue(Exception):
    """A value has state that no description captures, such as a suspended body."""


# Equal values of one of these types cannot be told apart.
_EXACT_TYPES: Final = frozenset({str, int, bool, bytes, type(None)})
_SEQUENCE_TYPES: Final = frozenset({tuple, list, frozenset})
_PLAIN_KEY_TYPES: Final = frozenset({str, int})
# What a slot or field may hold besides a value. An escape level must not look like an index.
_INITIAL_TOKENS: Final = {None: None, (): (), MISSING: MISSING, 1: "1", 2: "2"}


class HeapGraph(dict[Any, Token]):
    """Maps each object to its token, and numbers the objects that it has not seen."""

    __slots__ = ("can_evaluate", "constants", "nodes", "sources")

    def __init__(self, *, can_evaluate: bool) -> None:
        """With `can_evaluate`, the members of a lazily evaluated class may be evaluated."""
        self.update(_INITIAL_TOKENS)
        self.can_evaluate = can_evaluate
        self.nodes: list[Any] = []
        # The object of each token that is not an index.
        self.constants: dict[Token, Any] = {"1": 1, "2": 2, None: None, (): (), MISSING: MISSING}
        # The user's files that define the classes and functions among `nodes`.
        self.sources: dict[str, Source] = {}

    def __missing__(self, node: Any) -> Token:
        kind = type(node)
        token: Token
        if kind is Const and not node.origins:
            value = node.value
            token = (value, type(value) if type(value) in _EXACT_TYPES else _tag_constant(value))
            self.constants[token] = node
        elif (
            kind in _NEVER_SHARED
            or (kind in _DATA_TYPES and not node.is_frozen)
            or not _is_shared(node)
        ):
            nodes = self.nodes
            token = len(nodes)
            nodes.append(node)
        else:
            token = self.constants[node] = node
        self[node] = token
        return token

    def describe_nodes(self, start_index: int, max_count: int) -> list[Description]:
        """Describe the nodes from `start_index` on, and all that they reference."""
        nodes, get_token = self.nodes, self.__getitem__
        descriptions = []
        while pending := nodes[start_index:]:
            start_index += len(pending)
            if start_index > max_count:
                raise UnsupportedValue("too many values")
            descriptions += [_DESCRIBERS[type(node)](self, get_token, node) for node in pending]
        return descriptions

    def list_stores(self) -> list[Store]:
        return [
            node.variables if type(node) is Frame else node.slots
            for node in self.nodes
            if type(node) in _STORE_OWNERS
        ]

    def describe_node(self, node: Any) -> Description:
        return _DESCRIBERS[type(node)](self, self.__getitem__, node)

    def encode_data(self, data: Any) -> Description:
        """Describe `data`, which has no identity: a reference, a primitive or a collection."""
        kind = type(data)
        if isinstance(data, (Value, Origin, Frame)) or data is MISSING:
            return (Value, self[data])
        if kind in _EXACT_TYPES:
            return (None, data, kind)
        if kind in _SEQUENCE_TYPES:
            return (kind, *map(self.encode_data, data))
        if kind is Entries:
            return (Entries, *_describe_entries(self, data))
        if kind is Arguments:
            fields = (
                data.positional,
                tuple(data.keywords.items()),
                data.has_unknown_positional,
                data.has_unknown_keywords,
            )
            return (Arguments, *map(self.encode_data, fields))
        if kind is Stream and data.error is None:
            return (Stream, self.encode_data(data.items), data.complete, *data[3:])
        if isinstance(data, (type, float, range, complex)):
            return (None, data, _tag_constant(data))
        raise UnsupportedValue(kind.__name__)


def get_store(node: Any) -> Store | None:
    return node.variables if type(node) is Frame else getattr(node, "slots", None)


def _tag_constant(value: object) -> tuple[type, str]:
    """Return what distinguishes `value` from an equal one, as `(1,)` from `(True,)`."""
    try:
        hash(value)
        return type(value), repr(value)
    except (TypeError, ValueError):
        raise UnsupportedValue("an unhashable or very large constant") from None


def _is_shared(node: Any) -> bool:
    """Return whether `node` belongs to a library, and so is one object in every evaluation."""
    if isinstance(node, Mutable):
        if node.is_frozen:
            return node.slots.created_at != PROJECT_TIME
        # An earlier binding of a name is not frozen.
        if type(node) is Function:
            return node.closure is None and not node.source.is_user and _is_top_level(node)
        return type(node) is Class and node.namespace is not None and not _is_user_class(node)
    if isinstance(node, Builtin):
        # `function.__get__` is created for each lookup, and holds its function.
        return node.name != "__get__"
    if type(node) is Frame:
        return node.variables.created_at == LIBRARY_TIME
    return type(node) is Native


def _is_top_level(function: Function) -> bool:
    return (
        function.module.slots.created_at == LIBRARY_TIME and function.module.namespace is not None
    )


def _is_user_class(cls: Class) -> bool:
    return cls.source is not None and cls.source.is_user


def _reject_node(_graph: HeapGraph, _get_token: Resolver, node: Any) -> Description:
    raise UnsupportedValue(type(node).__name__)


def remove_contents(description: Description) -> Description:
    """Return the `description` of a node with a store without its last two items, the contents."""
    return description[:-2]


def _describe_origins(_: HeapGraph, get_token: Resolver, origins: tuple[Origin]) -> Description:
    return (tuple, *map(get_token, origins))


def _describe_origin(_: HeapGraph, get_token: Resolver, origin: Origin) -> Description:
    return (Origin, get_token(origin.parent), origin.name)


def _describe_const(_: HeapGraph, get_token: Resolver, node: Const) -> Description:
    value = node.value
    tag = type(value) if type(value) in _EXACT_TYPES else _tag_constant(value)
    return (Const, get_token(node.origins), value, tag)


def _describe_unknown(_: HeapGraph, get_token: Resolver, node: Unknown) -> Description:
    return (type(node), get_token(node.origins), node.cls, node.not_none, get_token(node.copy_of))


def _describe_tuple(_: HeapGraph, get_token: Resolver, node: Tuple) -> Description:
    return (Tuple, get_token(node.origins), node.deep_size, tuple(map(get_token, node.items)))


def _describe_instance(_: HeapGraph, get_token: Resolver, node: Instance) -> Description:
    slots = node.slots
    return (
        Instance,
        get_token(node.origins),
        node.is_frozen,
        get_token(node.cls),
        get_token(node.payload),
        node.may_alias,
        tuple(slots),
        tuple(map(get_token, slots.values())),
    )


def _describe_list(_: HeapGraph, get_token: Resolver, node: List) -> Description:
    items = node.slots[ITEMS]
    tokens = None if items is None else tuple(map(get_token, items))
    return (List, get_token(node.origins), node.is_frozen, node.slots.get(STATE), tokens)


def _describe_table(graph: HeapGraph, get_token: Resolver, node: Dict) -> Description:
    slots = node.slots
    entries = slots[ITEMS]
    # Most are the empty tables of hooks that every torch module has.
    contents = _describe_entries(graph, entries) if entries[0] else entries[1:]
    escape_level = slots[STATE] if len(slots) > 1 else None
    return (type(node), get_token(node.origins), node.is_frozen, escape_level, contents)


def _describe_entries(graph: HeapGraph, entries: Entries) -> Description:
    known = entries.known
    if not known:
        return (entries.complete,)
    is_plain = _PLAIN_KEY_TYPES.issuperset(map(type, known))
    return (
        entries.complete,
        is_plain,
        tuple(known if is_plain else map(graph.encode_data, known)),
        tuple(map(graph.__getitem__, chain.from_iterable(known.values()))),
    )


def _describe_store(graph: HeapGraph, store: Store) -> Description:
    return tuple(store), tuple(map(graph.encode_data, store.values()))


def _list_fields(kind: type) -> tuple[str, ...]:
    """Return the names of the fields of `kind`, but for its store."""
    names = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    return tuple(name for name in names if name != "slots")


def _describe_fields(graph: HeapGraph, _: Resolver, node: Any) -> Description:
    fields = tuple(graph.encode_data(getattr(node, name)) for name in FIELD_NAMES[type(node)])
    store = get_store(node)
    return (type(node), fields, *(() if store is None else _describe_store(graph, store)))


def _describe_function(graph: HeapGraph, get_token: Resolver, node: Function) -> Description:
    fields: Description
    if node.source.is_user:
        # Calling or invalidating it ends a recording, so its body and closure are never read.
        graph.sources[node.source.path] = node.source
        fields = (None, node.source.path, _describe_definition(node.node))
    elif node.source.kind is SourceKind.GENERATED:
        position = node.node.lineno, node.node.col_offset
        fields = (None, node.source.text, position, get_token(node.module), get_token(node.closure))
    else:
        fields = (node.node, node.source, get_token(node.module), get_token(node.closure))
    return (
        Function,
        fields,
        node.name,
        node.is_frozen,
        get_token(node.origins),
        get_token(node.owner),
        tuple(node.defaults),
        tuple(map(get_token, node.defaults.values())),
        tuple(node.slots),
        tuple(map(get_token, node.slots.values())),
    )


@ast_utils.cache_on_node
def _describe_definition(node: ast_utils.FunctionNode) -> str:
    """Return the syntax of the user's function `node` that is read without calling it."""
    # The body of a context manager is searched for whether it may swallow an exception.
    if ast_utils.is_generator(node) or getattr(node, "name", "").endswith("exit__"):
        return ast.dump(node)
    parameters = (parameter.arg for parameter in ast_utils.list_parameters(node.args))
    counts = (len(node.args.posonlyargs), len(node.args.args), len(node.args.kwonlyargs))
    return f"{type(node).__name__} {counts} {node.args.vararg is None} {' '.join(parameters)}"


def _describe_class(graph: HeapGraph, get_token: Resolver, node: Class) -> Description:
    source, members = node.source, None
    if source is not None and source.is_user:
        graph.sources[source.path] = source
    if (namespace := node.namespace) is not None:
        if not graph.can_evaluate or namespace.has_calls:
            raise UnsupportedValue("a class whose members are not evaluated yet")
        names = namespace.list_names()
        members = tuple(names), tuple(map(get_token, map(namespace.get_value, names)))
    return (
        Class,
        source.path if source is not None and source.is_user else source,
        (node.name, node.module, tuple(node.fields), members),
        (node.is_frozen, node.has_opaque_base, node.has_opaque_metaclass),
        tuple(map(get_token, (node.origins, node.metaclass, node.opaque_base, *node.mro))),
        tuple(map(get_token, node.bases)),
        tuple(node.slots),
        tuple(map(get_token, node.slots.values())),
    )


def _describe_module(graph: HeapGraph, get_token: Resolver, node: Module) -> Description:
    if node.namespace is not None or node.registry is not node.registry.libraries:
        raise UnsupportedValue("a module of the user's")
    # The globals of code that a library passed to `exec`.
    return (Module, node.name, tuple(node.slots), tuple(map(get_token, node.slots.values())))


def _describe_frame(graph: HeapGraph, get_token: Resolver, node: Frame) -> Description:
    if node.source.is_user or node.function is None or node.comprehension or node.declared:
        raise UnsupportedValue("a frame that is not that of a library's function")
    return (
        Frame,
        node.source,
        tuple(map(get_token, (node.module, node.parent, node.function, node.owner))),
        tuple(node.variables),
        tuple(map(get_token, node.variables.values())),
    )


def _describe_generator(graph: HeapGraph, get_token: Resolver, node: Generator) -> Description:
    if node.written:
        raise UnsupportedValue("a suspended generator")
    fields = (get_token(node.origins), get_token(node.frame), node.body, node.is_coroutine)
    return (Generator, node.is_frozen, fields, *_describe_store(graph, node.slots))


_Describer = Callable[[HeapGraph, Resolver, Any], Description]
GENERIC_TYPES: Final = (
    *(BoundMethod, MethodWrapper, Property, Super, Slice, View, InstanceDict, Iterator),
    *(PartialString, LiteralUnion, DeferredMethodCall, ProbableValue),
)
FIELD_NAMES: Final[dict[type, tuple[str, ...]]] = {
    kind: _list_fields(kind) for kind in GENERIC_TYPES
}
TABLE_TYPES: Final = (Dict, Set, FrozenSet)
_DESCRIBERS: Final[dict[type, _Describer]] = defaultdict(lambda: _reject_node)
_DESCRIBERS.update(dict.fromkeys(TABLE_TYPES, _describe_table))
_DESCRIBERS.update(dict.fromkeys(GENERIC_TYPES, _describe_fields))
_DESCRIBERS.update(
    {
        tuple: _describe_origins,
        Origin: _describe_origin,
        Const: _describe_const,
        Unknown: _describe_unknown,
        PossiblyUnbound: _describe_unknown,
        Tuple: _describe_tuple,
        Instance: _describe_instance,
        List: _describe_list,
        Function: _describe_function,
        Class: _describe_class,
        Module: _describe_module,
        Frame: _describe_frame,
        Generator: _describe_generator,
    }
)
_DATA_TYPES: Final = frozenset({Instance, List, *TABLE_TYPES})
_STORE_OWNERS: Final = {Frame, *(kind for kind in _DESCRIBERS if issubclass(kind, Mutable))}
_NEVER_SHARED: Final = frozenset({tuple, Origin, Const, Unknown, Tuple})
