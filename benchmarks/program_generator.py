"""Generates programs of any size for scaling.py. All functions differ, and a few have an error."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

FUNCTIONS_PER_ERROR = 50
FUNCTIONS_PER_MODULE, MODULES_PER_PACKAGE = 2, 100


@dataclass(frozen=True)
class Language:
    name: str
    header: str
    # Ten lines, with placeholders for a number and for the argument that may be invalid.
    function_template: str
    valid_argument: str
    invalid_argument: str

    def format_argument(self, number: int, *, is_invalid: bool) -> str:
        return (self.invalid_argument if is_invalid else self.valid_argument).format(n=number)

    def generate_functions(self, first: int, count: int) -> list[str]:
        """Return `count` functions numbered from `first`. Number 0 is invalid, and 1 is valid."""
        return [
            self.function_template.format(
                n=n, argument=self.format_argument(n, is_invalid=n % FUNCTIONS_PER_ERROR == 0)
            )
            for n in range(first, first + count)
        ]


PYTHON = Language(
    "Python",
    "import json\nimport pandas as pd\nimport torch\nfrom torch import nn\n",
    """

def step_{n}(table, path):
    width = 8 + {n}
    layer = nn.Conv1d(width, 4, 3, {argument})
    hidden = layer(torch.zeros(2, width, 16)).flatten(1)
    if len(table) > {n}:
        table = pd.merge(table, table, how="left", on="id")
    path.write_text(json.dumps({{"step": {n}, "size": hidden.size(1)}}, indent=2))
    return table
""",
    'padding_mode="reflect", dilation=1 + 0 * {n}',
    'padding_mode="reflekt", dilation=1 + 0 * {n}',
)
RUST = Language(
    "Rust",
    "use candle_core::{DType, Device, Result, Tensor};\n",
    """
pub fn step_{n}(values: &[f32]) -> Result<Tensor> {{
    let width = 8 + {n};
    let input = Tensor::zeros((2, width), DType::F32, &Device::Cpu)?;
    let bias = Tensor::ones((2, width), {argument};
    for part in values.chunks(width) {{
        println!("{{}} of step {n}", part.len());
    }}
    input.add(&bias)?.reshape((width, 2))
}}
""",
    "DType::F32, &Device::Cpu)? /* {n} */",
    "DType::F64, &Device::Cpu)? /* {n} */",
)


def write_file(language: Language, root: Path, lines: int) -> Path:
    text = language.header + "".join(language.generate_functions(0, lines // 10))
    return _write_text(_create_project(language, root, "steps"), text)


def write_notebook(root: Path, cells: int) -> Path:
    """Write a notebook whose cell 1 has the first two functions. Each cell calls its own."""
    sources = [PYTHON.header] + [
        "".join(PYTHON.generate_functions(2 * n, 2)) + f"table = step_{2 * n + 1}(table, path)\n"
        for n in range(cells - 1)
    ]
    code = [{"cell_type": "code", "metadata": {}, "source": source} for source in sources]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": code}
    return _write_text(
        _create_project(PYTHON, root, "steps").with_suffix(".ipynb"), json.dumps(notebook)
    )


def write_project(language: Language, root: Path, files: int) -> Path:
    """Write one package or crate, and return the module that holds the first functions."""
    root_module = _create_project(language, root, "__init__")
    paths = [
        root_module.parent / f"part_{n // MODULES_PER_PACKAGE}" / f"module_{n}{root_module.suffix}"
        for n in range(files)
    ]
    for n, path in enumerate(paths):
        functions = language.generate_functions(n * FUNCTIONS_PER_MODULE, FUNCTIONS_PER_MODULE)
        _write_text(path, language.header + "".join(functions))
    for directory in {root_module.parent, *(path.parent for path in paths)}:
        if language is PYTHON:
            _write_text(directory / "__init__.py", "")
        else:
            declared = "".join(f"pub mod {child.stem};\n" for child in sorted(directory.iterdir()))
            _write_text(
                root_module if directory == root_module.parent else directory / "mod.rs", declared
            )
    return paths[0]


def _create_project(language: Language, root: Path, name: str) -> Path:
    """Create a project in `root`, and return the path of its root module."""
    if language is PYTHON:
        _write_text(root / "forewarn.toml", "")
        return root / "app" / f"{name}.py"
    package = '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
    _write_text(root / "Cargo.toml", package + '[dependencies]\ncandle-core = "=0.11.1"\n')
    root_module = _write_text(root / "src" / "lib.rs", "")
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=root, check=True)
    root_module.unlink()
    return root_module


def _write_text(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
