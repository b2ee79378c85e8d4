"""Rebuilds the values that a recorded call created, on the inputs of a later call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from forewarn.absint.undo_log import Store
from forewarn.absint.values import Origin, Value
from forewarn.languages.python.domain.arguments import Arguments
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.containers import ANY_ENTRIES, EMPTY, Entries, List, Tuple
from forewarn.languages.python.domain.frames import Frame
from forewarn.languages.python.domain.iterators import Generator, Stream
from forewarn.languages.python.domain.mutable import ITEMS, STATE, Mutable
from forewarn.languages.python.domain.unknowns import PossiblyUnbound, Unknown
from forewarn.languages.python.domain.values import Const, Instance
from forewarn.languages.python.replay.heap_graph import (
    FIELD_NAMES,
    GENERIC_TYPES,
    TABLE_TYPES,
    Description,
    HeapGraph,
    Resolver,
    Token,
    UnsupportedValue,
    get_store,
)
from forewarn.languages.python.syntax.source import SourceKind

_KINDS: Final = (SourceKind.LIBRARY, SourceKind.MODEL)


class HeapTemplate:
    """The nodes that a call added to the graph of its inputs."""

    __slots__ = ("_constants", "_descriptions", "_origins", "_store_tokens", "_tokens", "_types")

    def __init__(self, graph: HeapGraph, input_count: int, start_time: int, max_count: int) -> None:
        """Describe the nodes after the first `input_count`, all created since `start_time`."""
        descriptions = graph.describe_nodes(input_count, max_count)
        values, origins = [], []
        for token, description in enumerate(descriptions, input_count):
            node = graph.nodes[token]
            if type(node) is Origin or type(node) is tuple:
                origins.append((token, description))
            else:
                _require_rebuildable(node, start_time)
                values.append((token, description))
        if any(kind is Origin and parent is None for _, (kind, parent, *_) in origins):
            raise UnsupportedValue("an origin that no input has")
        # An origin is built after its parent, and a tuple of origins after all of them.
        self._origins = sorted(origins, key=lambda pair: _get_origin_rank(graph.nodes[pair[0]]))
        self._tokens = [token for token, _ in values]
        self._descriptions = [description for _, description in values]
        self._types = [description[0] for description in self._descriptions]
        self._constants = graph.constants
        self._store_tokens = {
            id(store): token
            for token, store in enumerate(map(get_store, graph.nodes))
            if store is not None
        }

    def __len__(self) -> int:
        return len(self._tokens) + len(self._origins)

    def instantiate_nodes(self, inputs: Sequence[Any]) -> Instantiation:
        table = Instantiation(self._constants)
        table.store_tokens = self._store_tokens
        table.update(enumerate(inputs))
        resolve = table.__getitem__
        for token, description in self._origins:
            table[token] = (
                tuple(map(resolve, description[1:]))
                if description[0] is tuple
                else resolve(description[1]).get_child(description[2])
            )
        # All nodes and stores exist before any is filled, as they may form cycles.
        nodes = list(map(object.__new__, self._types))
        table.update(zip(self._tokens, nodes, strict=True))
        for node in nodes:
            if type(node) is Frame:
                node.variables = Store()
            elif type(node) not in _STORELESS_TYPES and isinstance(node, Mutable):
                node.slots, node.is_frozen = Store(), False
        for node, description in zip(nodes, self._descriptions, strict=True):
            _FILLERS[description[0]](table, resolve, node, description)
        return table


class Instantiation(dict[Token, Any]):
    """Maps the tokens of a template to the objects of one replay."""

    __slots__ = ("store_tokens",)
    # By the `id` that it had in the recording, the token of each store's owner.
    store_tokens: Mapping[int, Token]

    def decode_data(self, description: Description) -> Any:
        """Invert `HeapGraph.encode_data`."""
        kind = description[0]
        if kind is Value:
            return self[description[1]]
        if kind is None:
            return description[1]
        if kind is Entries:
            return _build_entries(self, description[1:])
        if kind is Stream:
            _, items, is_complete, read_from, is_ordered = description
            store_ids = frozenset(map(self._map_store_id, read_from))
            return Stream(self.decode_data(items), is_complete, None, store_ids, is_ordered)
        if kind is Arguments:
            positional, keywords, *flags = map(self.decode_data, description[1:])
            return Arguments(positional, dict(keywords), *flags)
        return kind(map(self.decode_data, description[1:]))

    def _map_store_id(self, store_id: int) -> int:
        token = self.store_tokens.get(store_id)
        return store_id if token is None else id(get_store(self[token]))


def _require_rebuildable(node: Any, start_time: int) -> None:
    store = get_store(node)
    if store is not None and store.created_at < start_time:
        raise UnsupportedValue("an older object that is not an input")
    if type(node) not in _FILLERS or (type(node) is Function and node.source.kind not in _KINDS):
        raise UnsupportedValue("a new class or module, or a function that no library defines")


def _get_origin_rank(node: Origin | tuple[Origin]) -> tuple[bool, int]:
    return (False, len(node.list_ancestors())) if isinstance(node, Origin) else (True, 0)


def _build_entries(table: Instantiation, description: Description) -> Entries:
    if len(description) == 1:
        return EMPTY if description[0] else ANY_ENTRIES
    is_complete, is_plain, keys, tokens = description
    parts = map(table.__getitem__, tokens)
    pairs = zip(parts, parts, strict=True)
    host_keys = keys if is_plain else map(table.decode_data, keys)
    return Entries(dict(zip(host_keys, pairs, strict=True)), is_complete)


def _fill_store(resolve: Resolver, store: Store, description: Description) -> None:
    store.update(zip(description[-2], map(resolve, description[-1]), strict=True))


def _fill_const(_: Instantiation, resolve: Resolver, node: Const, parts: Description) -> None:
    node.origins, node.value = resolve(parts[1]), parts[2]


def _fill_unknown(_: Instantiation, resolve: Resolver, node: Unknown, parts: Description) -> None:
    node.origins, node.cls, node.not_none = resolve(parts[1]), parts[2], parts[3]
    node.copy_of = resolve(parts[4])


def _fill_tuple(_: Instantiation, resolve: Resolver, node: Tuple, parts: Description) -> None:
    node.origins, node.deep_size = resolve(parts[1]), parts[2]
    node.items = tuple(map(resolve, parts[3]))


def _fill_instance(_: Instantiation, resolve: Resolver, node: Instance, parts: Description) -> None:
    node.origins, node.cls, node.payload = resolve(parts[1]), resolve(parts[3]), resolve(parts[4])
    node.may_alias = parts[5]
    _fill_store(resolve, node.slots, parts)


def _fill_list(_: Instantiation, resolve: Resolver, node: List, parts: Description) -> None:
    node.origins = resolve(parts[1])
    node.slots[ITEMS] = None if parts[4] is None else tuple(map(resolve, parts[4]))
    if parts[3]:
        node.slots[STATE] = parts[3]


def _fill_table(table: Instantiation, resolve: Resolver, node: Mutable, parts: Description) -> None:
    node.origins = resolve(parts[1])
    node.slots[ITEMS] = _build_entries(table, parts[4])
    if parts[3]:
        node.slots[STATE] = parts[3]


def _fill_fields(table: Instantiation, _: Resolver, node: Value, parts: Description) -> None:
    for name, field in zip(FIELD_NAMES[type(node)], parts[1], strict=True):
        setattr(node, name, table.decode_data(field))
    if isinstance(node, Mutable):
        _fill_store(table.decode_data, node.slots, parts)


def _fill_function(_: Instantiation, resolve: Resolver, node: Function, parts: Description) -> None:
    (node.node, node.source, module, closure), node.name = parts[1], parts[2]
    node.module, node.closure = resolve(module), resolve(closure)
    node.origins, node.owner = resolve(parts[4]), resolve(parts[5])
    node.defaults = dict(zip(parts[6], map(resolve, parts[7]), strict=True))
    _fill_store(resolve, node.slots, parts)


def _fill_frame(_: Instantiation, resolve: Resolver, node: Frame, parts: Description) -> None:
    module, parent, function, owner = map(resolve, parts[2])
    variables = node.variables
    Frame.__init__(node, parts[1], module)
    node.variables, node.parent, node.function, node.owner = variables, parent, function, owner
    _fill_store(resolve, variables, parts)


def _fill_generator(
    table: Instantiation, resolve: Resolver, node: Generator, parts: Description
) -> None:
    origins, frame, node.body, node.is_coroutine = parts[2]
    node.origins, node.frame, node.written = resolve(origins), resolve(frame), ()
    _fill_store(table.decode_data, node.slots, parts)


_FILLERS: Final[dict[type, Callable[[Instantiation, Resolver, Any, Description], None]]] = {
    Const: _fill_const,
    Unknown: _fill_unknown,
    PossiblyUnbound: _fill_unknown,
    Tuple: _fill_tuple,
    Instance: _fill_instance,
    List: _fill_list,
    Function: _fill_function,
    Frame: _fill_frame,
    Generator: _fill_generator,
    **dict.fromkeys(TABLE_TYPES, _fill_table),
    **dict.fromkeys(GENERIC_TYPES, _fill_fields),
}
_STORELESS_TYPES: Final = frozenset({Const, Unknown, Tuple})
