"""The statements of a module or class body. Those of a library are parsed when they are needed."""

from __future__ import annotations

import ast
from array import array
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from forewarn.languages.python.syntax import ast_utils
from forewarn.languages.python.syntax.outline import FunctionExtent, stub_out_functions
from forewarn.languages.python.syntax.parsing import parse_fragment, parse_strictly
from forewarn.languages.python.syntax.scan_cache import ScanCache


class BodyIndex(NamedTuple):
    """Which statement groups of a body each query needs, by their indices."""

    groups_by_name: dict[str, list[int]]
    # Those with a star import, or with dynamic access to the namespace.
    special_groups: list[int]


class Body:
    """A parsed body, all of whose statements form one group."""

    index: BodyIndex | None = None

    def __init__(self, statements: list[ast.stmt]) -> None:
        self._statements = statements

    def list_statements(self) -> list[ast.stmt]:
        return self._statements

    def list_groups(self) -> list[list[ast.stmt]]:
        """Return the statements in groups, each of which can be parsed without the others."""
        return [self._statements]

    def get_group(self, group_index: int) -> list[ast.stmt]:
        return self._statements

    def list_annotated_assignments(self) -> list[ast.AnnAssign]:
        return [node for node in self._statements if isinstance(node, ast.AnnAssign)]

    def save_index(self, index: BodyIndex) -> None:
        """Store `index`, computed from `list_groups`, if a later process can make use of it."""


class _Region(NamedTuple):
    """Whole lines of a file, by their offsets in its text and the number of the first."""

    start: int
    end: int
    line: int


class FileOutline:
    """A library file with a stub in place of each function."""

    def __init__(self, text: str, functions: list[FunctionExtent], scans: ScanCache) -> None:
        self.text = text
        self.scans = scans
        self._functions = functions
        # The functions whose stubs have been parsed, by first line.
        self.stubbed_functions: dict[int, FunctionExtent] = {}
        self.class_bodies: dict[ast.ClassDef, Body] = {}

    @cached_property
    def line_offsets(self) -> array[int]:
        return array("L", accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def parse_module(self) -> ast.Module:
        tree = parse_strictly(self._stub_out_functions(_Region(0, len(self.text), 1)))
        self._share_stub_nodes(tree.body)
        return tree

    def load_module_body(self) -> Body:
        """Return the top level. Raise `SyntaxError` if the outline is not valid Python."""
        if self.scans.get_result("body", "0"):
            return _IndexedBody(self, "0")
        return _ParsedBody(self, "0", self.parse_module().body, len(self.text))

    def parse_group(self, region: _Region, *, is_top_level: bool) -> list[ast.stmt]:
        """Parse `region`, except for the body of a class that has an index."""
        stored = self.scans.get_result("body", str(region.line)) if is_top_level else None
        if stored:
            header = self.text[region.start : stored["regions"][0][0]]
            statements = parse_fragment(header + " 0", region.line, is_indented=False)
            assert isinstance(statements[0], ast.ClassDef)
            self.class_bodies[statements[0]] = _IndexedBody(self, str(region.line))
            return statements
        if stub := self._create_stub(region):
            return [stub]
        text = self._stub_out_functions(region)
        statements = parse_fragment(text, region.line, is_indented=not is_top_level)
        self._share_stub_nodes(statements)
        if is_top_level:
            self.add_class_body(statements, region)
        return statements

    def add_class_body(self, group: list[ast.stmt], region: _Region) -> None:
        """Let the top-level `group` have an index of its own, if it is a class definition."""
        node = group[0]
        if len(group) == 1 and isinstance(node, ast.ClassDef):
            self.class_bodies[node] = _ParsedBody(self, str(region.line), node.body, region.end)

    def starts_line(self, statement: ast.stmt) -> bool:
        """Return whether `statement` begins both a physical and a logical line."""
        start = self.line_offsets[ast_utils.get_first_line(statement) - 1]
        end = start + statement.col_offset
        if self.text[start:end].strip(" \t") or self.text.endswith("\\\n", 0, start):
            return False
        # A decorator's expression may begin on a later line than its `@`.
        return not getattr(statement, "decorator_list", None) or self.text.startswith("@", end)

    def _create_stub(self, region: _Region) -> ast.FunctionDef | None:
        """Return the stub for `region` without parsing, if it is one undecorated function."""
        index = bisect_left(self._functions, region.start, key=itemgetter(0))
        if index == len(self._functions):
            return None
        start, end, name = extent = self._functions[index]
        indent = self.text.find("def ", start, end) - start
        is_whole = start == region.start and end + 1 >= region.end and name.isascii()
        if not is_whole or self.text[start : start + indent].strip(" \t"):
            return None
        self.stubbed_functions[region.line] = extent
        stub = ast.FunctionDef(**_STUB_FIELDS)
        stub.name, stub.decorator_list, stub.col_offset = name, [], indent
        stub.lineno = stub.end_lineno = region.line
        return stub

    def _stub_out_functions(self, region: _Region) -> str:
        first = bisect_left(self._functions, region.start, key=itemgetter(0))
        last = bisect_left(self._functions, region.end, first, key=itemgetter(0))
        text, by_line = stub_out_functions(self.text, self._functions[first:last], *region)
        self.stubbed_functions.update(by_line)
        return text

    def _share_stub_nodes(self, block: list[ast.stmt]) -> None:
        """Make the stubs in `block` share child nodes, which saves a tenth of the memory."""
        for node in block:
            if isinstance(node, ast.ClassDef):
                self._share_stub_nodes(node.body)
            elif isinstance(node, ast.FunctionDef) and node.lineno in self.stubbed_functions:
                node.args, node.body = _STUB_FIELDS["args"], _STUB_FIELDS["body"]


_STUB_FIELDS = ast.parse("def _(): 0").body[0].__dict__


class _ParsedBody(Body):
    """A library's body that has no index yet. `key` is the first line of its class, or 0."""

    def __init__(
        self, outline: FileOutline, key: str, statements: list[ast.stmt], end: int
    ) -> None:
        super().__init__(statements)
        self._outline, self._key, self._end = outline, key, end

    def list_groups(self) -> list[list[ast.stmt]]:
        groups: list[list[ast.stmt]] = []
        for statement in self._statements:
            if not groups or self._outline.starts_line(statement):
                groups.append([])
            groups[-1].append(statement)
        return groups

    def save_index(self, index: BodyIndex) -> None:
        outline, groups, is_module = self._outline, self.list_groups(), self._key == "0"
        if not (is_module or outline.starts_line(groups[0][0])):
            return
        lines = [ast_utils.get_first_line(group[0]) for group in groups]
        if is_module and lines:
            lines[0] = 1
        starts = [outline.line_offsets[line - 1] for line in lines]
        regions = list(map(_Region, starts, [*starts[1:], self._end], lines))
        annotated = [
            group_index
            for group_index, group in enumerate(groups)
            if ast.AnnAssign in map(type, group)
        ]
        stored = {"regions": regions, "annotated": annotated, "index": index}
        outline.scans.add_result("body", self._key, stored)
        for group, region in zip(groups, regions, strict=True) if is_module else ():
            outline.add_class_body(group, region)


class _IndexedBody(Body):
    """A library's body whose groups are parsed on demand, by the index of an earlier process."""

    def __init__(self, outline: FileOutline, key: str) -> None:
        self._outline, self._is_module = outline, key == "0"
        self._stored = outline.scans.get_result("body", key)
        self._groups: dict[int, list[ast.stmt]] = {}
        self.index = BodyIndex(*self._stored["index"])

    def list_statements(self) -> list[ast.stmt]:
        return [statement for group in self.list_groups() for statement in group]

    def list_groups(self) -> list[list[ast.stmt]]:
        return list(map(self.get_group, range(len(self._stored["regions"]))))

    def get_group(self, group_index: int) -> list[ast.stmt]:
        if group_index not in self._groups:
            region = _Region(*self._stored["regions"][group_index])
            self._groups[group_index] = self._outline.parse_group(
                region, is_top_level=self._is_module
            )
        return self._groups[group_index]

    def list_annotated_assignments(self) -> list[ast.AnnAssign]:
        groups = map(self.get_group, self._stored["annotated"])
        return [node for group in groups for node in group if isinstance(node, ast.AnnAssign)]
