import ast
import random
from pathlib import Path

import pytest

from forewarn.base.types import ForewarnError
from forewarn.languages.python.syntax.parsing import parse_and_repair

INVALID_STATEMENTS = [
    "x = foo(1,",
    "x = 'open",
    "x.",
    "if x ==",
    "if x:",
    "def f(",
    "for i in",
    "try:\n        y = 1",
    "else:\n        y = 1",
    "    y = 1",
    "%matplotlib inline",
    "!pip install torch",
    "x = t'{a}'",
    "type Pair[T] = tuple[T, T]",
    "x = [\n        1,\n        2 3,\n    ]",
    "while x +:\n        y = 1",
    "@",
    "@decorator",
    ")",
]


def get_call_positions(tree):
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return {getattr(call.func, "id", None): (call.lineno, call.col_offset) for call in calls}


@pytest.mark.parametrize("statement", INVALID_STATEMENTS)
def test_invalid_statement_preserves_other_statements(statement):
    text = f"def main():\n    before(1)\n    {statement}\n    after(2)\n\nlast(3)\n"
    parsed = parse_and_repair(text)
    extra_line_count = statement.count("\n")
    positions = get_call_positions(parsed.tree)
    assert positions["before"] == (2, 4)
    assert positions["after"] == (4 + extra_line_count, 4)
    assert positions["last"] == (6 + extra_line_count, 0)


def test_generic_definition_keeps_signature():
    tree = parse_and_repair("def first[T](items: list[T]) -> T:\n    return items[0]\nx.\n").tree
    assert [argument.arg for argument in tree.body[0].args.args] == ["items"]


def test_real_code_with_truncated_line_parses():
    lines = Path(random.__file__).read_text(encoding="utf-8").split("\n")
    generator = random.Random(0)
    function_count = sum(
        isinstance(n, ast.FunctionDef) for n in ast.walk(ast.parse("\n".join(lines)))
    )
    for _ in range(15):
        number = generator.choice(
            [n for n, line in enumerate(lines) if "(" in line and '"""' not in line]
        )
        truncated_lines = [
            *lines[:number],
            lines[number][: lines[number].index("(") + 1],
            *lines[number + 1 :],
        ]
        tree = parse_and_repair("\n".join(truncated_lines)).tree
        assert sum(isinstance(n, ast.FunctionDef) for n in ast.walk(tree)) >= function_count - 1


@pytest.mark.parametrize("text", ["x = 1\0", "x = " + "-" * 100_000 + "1"])
def test_unparsable_input_raises_with_cause(text):
    with pytest.raises(ForewarnError, match=r"null byte|nested too deeply"):
        parse_and_repair(text)


def test_lazy_import_parses_as_import():
    assert isinstance(parse_and_repair("lazy from os import path\n").tree.body[0], ast.ImportFrom)
