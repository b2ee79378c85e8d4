"""A conservative textual scan for the names that a file's functions may write."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from operator import itemgetter
from typing import Any, TypeVar, cast

from forewarn.languages.python.syntax.ast_utils import MUTATING_METHODS
from forewarn.languages.python.syntax.outline import FunctionExtent
from forewarn.languages.python.syntax.scan_cache import ScanCache

F = TypeVar("F", bound=Callable[..., Any])

CONSTRUCTORS = frozenset({"__init__", "__new__", "__post_init__", "__setstate__", "__set_name__"})

_ASSIGNS = r"[ \t]*(?:[-+*/%&|^@]|//|\*\*|<<|>>)?=(?!=)"
_ASSIGNED = re.compile(rf"(?:[ \t]*:[^=\n]+)?{_ASSIGNS}")
_AMONG_TARGETS = re.compile(r"[ \t]*[,)][\w \t.,*()\[\]]*[ \t]=(?!=)")
_BEFORE_TARGET = re.compile(r"[ \t(\[]*(?:[\w.*]+[ \t]*,[ \t(]*)*[\w.]*")
_BEFORE_BINDING = re.compile(r".*\b(?:del|for|as)[ \t]+(?:[\w.]+[ \t]*,[ \t]*)*[\w.]*")
_MUTATORS = "|".join(sorted(MUTATING_METHODS))
_SUBSCRIPTS = r"(?:\[(?:[^][]|\[[^][]*\])*\])"
_MUTATED = re.compile(
    rf"{_SUBSCRIPTS}+{_ASSIGNS}|{_SUBSCRIPTS}*\.(?:{_MUTATORS})\b|[ \t]*[-+|&]=(?!=)"
)
_MUTATING_PREFIX = re.compile(r"(?:del |(?<![a-z.])(?:add|register|update)\w*\()\Z")
_CLASS_RECEIVER = re.compile(r"(?:\bcls|\bklass|__class__|\btype\(\w+\)|(?<![\w.])_?[A-Z]\w*)\.$")
_POSSIBLE_STORE = re.compile(rf"\.(?<!self\.)(\w++)(?={_ASSIGNS}|[ \t]*[,):\n]| in )")
_MANGLED_NAME = re.compile(r"_[^_]\w*__\w*[^_]")
_COMPUTED_STORE = re.compile(
    r"setattr\(\s*self,\s*[^\s\"']|self\.__dict__\.update|self\.__dict__\[[^]\"']+\] *=[^=]"
)
_SUBCLASS_STORE = re.compile(r"setattr\(\s*cls,\s*\w+\s*,")
_READ_ONLY_PREFIX = re.compile(r"__import__\(|\beval\(|\bin\s+$")
_DECLARATION = re.compile(r"^[ \t]*(global|nonlocal)[ \t]+((?:[\w, \t]|\\\n)+)", re.MULTILINE)
_DYNAMIC_CALLS = (
    *("globals()", "locals()", "vars()", "exec("),
    *("modules[__name__]", "__name__,", "module()", "frame("),
)


def _cache_scan(scan: F) -> F:
    """Store the results of the method `scan`, which takes at most a name, in the `ScanCache`."""
    kind = scan.__name__

    @wraps(scan)
    def get_cached(scanner: WriteScanner, *name: str) -> Any:
        key = name[0] if name else ""
        result = scanner.scans.get_result(kind, key)
        if result is None:
            result = scanner.scans.add_result(kind, key, scan(scanner, *name))
        return result

    return cast(F, get_cached)


class WriteScanner:
    def __init__(
        self, text: str, functions: list[FunctionExtent], scans: ScanCache | None = None
    ) -> None:
        self._text = text
        self._functions = functions
        self.scans = scans or ScanCache()
        self._rewritten: dict[str, bool] = {}

    def stores_attribute(self, name: str) -> bool:
        """Return whether the attribute `name` is assigned anywhere."""
        return bool(self._find_stores(name))

    def reads_attribute(self, owner: str, name: str) -> bool:
        forms = (f"{owner}.{name}", f'({owner}, "{name}"', f"({owner}, '{name}'")
        return any(form in self._text for form in forms)

    def rewrites_attribute(self, name: str) -> bool:
        """Return whether a function other than a constructor assigns the attribute `name`."""
        if name not in self._rewritten:
            owners = (owner for owner, _ in self._find_stores(name) if owner)
            self._rewritten[name] = not CONSTRUCTORS.issuperset(owners)
        return self._rewritten[name]

    def rewrites_class_attribute(self, name: str) -> bool:
        if name not in self._stored_on_classes and not _MANGLED_NAME.fullmatch(name):
            return False
        return any(on_class for owner, on_class in self._find_stores(name) if owner)

    @cached_property
    @_cache_scan
    def _stored_on_classes(self) -> dict[str, bool]:
        """Attributes that may be assigned on a class. One scan rules out nearly every query."""
        return {
            match[1]: True
            for match in _POSSIBLE_STORE.finditer(self._text)
            if _CLASS_RECEIVER.search(self._get_line_prefix(match.start(1))[-80:])
        }

    @_cache_scan
    def mutates_container(self, name: str) -> bool:
        """Return whether a function other than a constructor mutates a container called `name`."""
        return any(
            (owner := self._find_function(start))
            and not (owner in CONSTRUCTORS and self._text.endswith("self.", 0, start))
            and (
                _MUTATED.match(self._text, end)
                or _MUTATING_PREFIX.search(self._get_line_prefix(start))
            )
            for start, end in self._iter_occurrences(name)
        )

    @cached_property
    def rebound_names(self) -> frozenset[str]:
        """The names that some function declares `global` or `nonlocal`."""
        return frozenset(self._list_declared_names())

    @_cache_scan
    def _list_declared_names(self) -> list[str]:
        if "global " not in self._text and "nonlocal " not in self._text:
            return []
        lists = (match[2] for match in _DECLARATION.finditer(self._text))
        return [name for names in lists for name in re.findall(r"\w+", names)]

    @cached_property
    @_cache_scan
    def may_access_namespace(self) -> bool:
        """Whether the text has a call of `globals` or the like."""
        return any(call in self._text for call in _DYNAMIC_CALLS)

    @cached_property
    @_cache_scan
    def sets_computed_attributes(self) -> bool:
        owners = (
            self._find_function(match.start()) for match in _COMPUTED_STORE.finditer(self._text)
        )
        return any(owner not in CONSTRUCTORS and owner != "__setattr__" for owner in owners)

    @cached_property
    @_cache_scan
    def sets_subclass_attributes(self) -> bool:
        """Whether an `__init_subclass__` sets attributes by names that it computes."""
        starts = (match.start() for match in _SUBCLASS_STORE.finditer(self._text))
        return any(self._find_function(start) == "__init_subclass__" for start in starts)

    @cached_property
    @_cache_scan
    def adds_globals_from_functions(self) -> bool:
        starts = (start for start, _ in self._iter_occurrences("globals()"))
        owners = (
            self._find_function(s)
            for s in starts
            if not _READ_ONLY_PREFIX.search(self._get_line_prefix(s))
        )
        return any(owner not in (None, "__getattr__", "__dir__") for owner in owners)

    def sets_attributes_of(self, name: str) -> bool:
        """Return whether a function calls `setattr` on the variable `name`."""
        return any(
            self._find_function(start) for start, _ in self._iter_occurrences(f"setattr({name}")
        )

    @_cache_scan
    def replaces_module(self, name: str) -> bool:
        """Return whether the file may replace its own entry, `name`, in `sys.modules`."""
        entry = rf"modules\[\s*(?:__name__|[\"']{re.escape(name)}[\"'])\s*\]"
        stored = rf"del [\w.]*{entry}|{entry}(?:\.__class__)? *=[^=]"
        return "modules[" in self._text and re.search(stored, self._text) is not None

    def mutates_imported_container(self, name: str) -> bool:
        """Return whether the file mutates a container called `name` that another module created."""
        text = self._text
        is_local = re.search(
            rf"^[ \t]*(?:self\.)?{name}(?:[ \t]*:[^=\n]+)? *=[^=]", text, re.MULTILINE
        )
        return any(
            _MUTATED.match(text, end)
            for start, end in self._iter_occurrences(name)
            if not is_local or (text[start - 1] == "." and not text.endswith("self.", 0, start))
        )

    def mentions_name(self, name: str) -> bool:
        return next(self._iter_occurrences(name), None) is not None

    @_cache_scan
    def _find_stores(self, name: str) -> list[tuple[str | None, bool]]:
        """Return (enclosing function, is on a class) for each assignment of attribute `name`."""
        written = name[name.index("__", 1) :] if _MANGLED_NAME.fullmatch(name) else name
        return [
            (self._find_function(start), bool(_CLASS_RECEIVER.search(self._get_line_prefix(start))))
            for start, end in self._iter_occurrences(written)
            if self._is_store(start, end)
        ]

    def _is_store(self, start: int, end: int) -> bool:
        text = self._text
        if text[start - 1] == "." and self._get_line_prefix(start).lstrip().startswith("#"):
            return False
        if text[start - 1] in "\"'":
            return "setattr" in self._get_line_prefix(start)
        if text[start - 1] != ".":
            return False
        if _ASSIGNED.match(text, end):
            return True
        before = self._get_line_prefix(start)
        if _AMONG_TARGETS.match(text, end) and _BEFORE_TARGET.fullmatch(before):
            return True
        return text[end : end + 1] not in ".[(" and bool(_BEFORE_BINDING.fullmatch(before))

    def _iter_occurrences(self, name: str) -> Iterator[tuple[int, int]]:
        text = self._text
        start = text.find(name)
        while start >= 0:
            end = start + len(name)
            neighbors = text[start - 1 : start], text[end : end + 1]
            if not any(character.isalnum() or character == "_" for character in neighbors):
                yield start, end
            start = text.find(name, end)

    def _get_line_prefix(self, offset: int) -> str:
        return self._text[max(self._text.rfind("\n", 0, offset) + 1, offset - 200) : offset]

    def _find_function(self, offset: int) -> str | None:
        """Return the name of the outermost function that contains `offset`.

        A function nested in a constructor may run at any time, so it yields `<nested>`.
        """
        if not self._functions:
            return "<unknown>" if self._get_line_prefix(offset)[:1].isspace() else None
        index = bisect_right(self._functions, offset, key=itemgetter(0)) - 1
        if index < 0 or offset >= self._functions[index].end:
            return None
        start, _, name = self._functions[index]
        if name in CONSTRUCTORS and self._text.count("def ", start, offset) > 1:
            return "<nested>"
        return name
