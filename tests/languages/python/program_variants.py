"""Rewrites a program in ways that cannot change what any of its statements raises."""

import ast
import builtins
import itertools
import re

# Words that a rule might take for a sign of what a function or variable is for.
NAME_PREFIXES = (
    "test assert_equal is_valid has_gpu fail error raise_for skip catch_all retry version "
    "never_called expect plain"
).split()
EXPENSIVE_FUNCTION = """\
def unrelated_work():
    for unrelated_size in range(20):
        print([abs(unrelated_item) for unrelated_item in range(20) for _ in range(20)])
"""


def rename_definitions(tree, generator, other_text=""):
    """Rename the functions and variables whose names occur nowhere but as plain identifiers."""
    nodes = list(ast.walk(tree))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.name for node in functions}
    bound |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    kept = {*dir(builtins), *re.findall(r"\w+", other_text)}
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            # A library may look a member up.
            members = (member for member in node.body if not hasattr(member, "body"))
            kept |= {getattr(member, "name", "") for member in node.body}
            kept |= {getattr(n, "id", "") for member in members for n in ast.walk(member)}
        if node not in functions and not isinstance(node, ast.Name):
            fields = (value for _, value in ast.iter_fields(node))
            values = (v for field in fields for v in (field if type(field) is list else [field]))
            kept |= {w for value in values if type(value) is str for w in re.findall(r"\w+", value)}
    renamed = {
        name: f"{generator.choice(NAME_PREFIXES)}_{index}"
        for index, name in enumerate(sorted(bound - kept))
        if not name.startswith("_") and name != "pytestmark"
    }
    for node in functions:
        node.name = renamed.get(node.name, node.name)
    for node in names:
        node.id = renamed.get(node.id, node.id)


def shuffle_functions(tree, generator):
    """Reorder each run of adjacent undecorated functions with distinct names."""

    def is_movable(node):
        return isinstance(node, ast.FunctionDef) and not node.decorator_list

    for scope in [node for node in ast.walk(tree) if isinstance(node, ast.Module | ast.ClassDef)]:
        runs = [(key, list(run)) for key, run in itertools.groupby(scope.body, is_movable)]
        for can_move, run in runs:
            if can_move and len({node.name for node in run}) == len(run):
                generator.shuffle(run)
        scope.body = [node for _, run in runs for node in run]


def add_expensive_function(tree):
    """Define a function that exhausts its budget before all the others."""

    def is_header(node):
        return ast.unparse(node).startswith(("'", '"', "from __future__"))

    index = len(list(itertools.takewhile(is_header, tree.body)))
    (function,) = ast.parse(EXPENSIVE_FUNCTION).body
    tree.body.insert(index, function)


def create_variant(text, generator, other_text=""):
    """Return the syntax tree of a variant of `text`, whose nodes keep their line numbers."""
    tree = ast.parse(text)
    rename_definitions(tree, generator, other_text)
    shuffle_functions(tree, generator)
    add_expensive_function(tree)
    return tree


def list_findings(check_text, tree):
    """Check `tree`, and identify each finding by the line number that its statement has there."""
    text = ast.unparse(tree)
    statements = (
        [node for node in ast.walk(root) if isinstance(node, ast.stmt)]
        for root in (ast.parse(text), tree)
    )
    lines = {new.lineno: old.lineno for new, old in zip(*statements, strict=True)}
    return sorted(
        (lines.get(finding.call.line, 0), finding.certainty, finding.error_class)
        for finding in check_text(text)
    )
