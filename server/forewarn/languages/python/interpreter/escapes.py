"""The state that opaque code may change at an unknown time."""

from __future__ import annotations

from collections.abc import Iterable

from forewarn.absint.undo_log import Store
from forewarn.absint.values import Value
from forewarn.languages.python.domain.callables import Function
from forewarn.languages.python.domain.classes import Class
from forewarn.languages.python.domain.containers import HashContainer, List
from forewarn.languages.python.domain.modules import Module
from forewarn.languages.python.domain.mutable import Mutable
from forewarn.languages.python.domain.values import Instance
from forewarn.languages.python.project_index.effects import Effects

# The fields of `Effects` that the interpreter reads from `EscapeState.effects`.
EFFECT_FIELDS = ("patched", "mutated", "assigned", "parameter_writes")


def list_interpreted_effects(effects: Effects) -> list[frozenset[str]]:
    """Return the parts of `effects` on which an evaluation can depend."""
    return [effects.opened, *(getattr(effects, field) for field in EFFECT_FIELDS)]


class EscapeState:
    """It only grows during an evaluation: the undo log does not roll it back."""

    __slots__ = (
        "concurrent_values",
        "effects",
        "global_writes",
        "has_escaped_writer",
        "invalidated_names",
        "opened_owners",
        "unresolved_attribute_writes",
        "variables",
    )

    def __init__(self, effects: Effects) -> None:
        # The writes that a scan of the project's files found.
        self.effects = effects
        # The modules, classes and globals whose attributes may be set by computed names.
        self.opened_owners = effects.opened
        # Attribute names that the user's code may have set on an unidentified object.
        self.unresolved_attribute_writes: set[str] = set()
        # Names for which cached lookups do not hold: all of the above, and those set on modules.
        self.invalidated_names: set[str] = {*effects.patched, *effects.mutated, *effects.assigned}
        # The values passed to threads, tasks and callbacks, by `id`.
        self.concurrent_values: dict[int, Value] = {}
        # One of `concurrent_values` is a function that writes a variable of an enclosing scope.
        self.has_escaped_writer = False
        # The attributes that the user's code has set on modules and classes.
        self.global_writes: dict[tuple[Mutable, str], None] = {}
        # Variables, by their scope's identity, that a function held by opaque code may rebind.
        # Each scope is kept alive, so that no other gets its identity.
        self.variables: dict[tuple[int, str], Store] = {}

    def add_unresolved_writes(self, attributes: Iterable[str]) -> None:
        self.unresolved_attribute_writes.update(attributes)
        self.invalidated_names.update(attributes)

    def is_patched(self, name: str, value: Value) -> bool:
        """Return whether the project may replace the attribute `name`, or mutate its `value`."""
        effects = self.effects
        is_mutated = name in effects.mutated and isinstance(value, (List, HashContainer))
        return is_mutated or name in effects.patched

    def is_reconfigured(self, owner_name: str, name: str, value: Value) -> bool:
        """Return whether another file may set the data attribute `name` of a project object."""
        if isinstance(value, (Function, Class, Module)):
            return False
        is_container = isinstance(value, (List, HashContainer, Instance))
        opened = self.opened_owners
        is_opened = owner_name in opened or (is_container and name in opened)
        return is_opened or name in self.effects.assigned
