"""Over-approximates a file's imports from its text, many times faster than parsing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

# Each pattern starts with a literal, for which the search is far faster.
_IMPORT = re.compile(r"import\b[ \t]*+(\([^)]{0,20000}+\)|(?:[^\n;#\\]|\\\n)*+)")
_BEFORE_IMPORT = re.compile(r"(?:.*[;:])?[ \t]*(?:lazy +)?(?:from +([.\w]+) +)?")
_IMPORTED_NAME = re.compile(r"#[^\n]*|\bas\s+\w+|([\w.]+)")
_LOADERS = [
    re.compile(rf"{name}\(\s*(?:[\"']([.\w]+)[\"'])?")
    for name in ("import_module", "__import__", "run_module", "importorskip")
]
_DYNAMIC_LOADERS = (
    *("spec_from_file_location", "run_path(", "SourceFileLoader", "instantiate("),
    *("iter_modules(", "walk_packages(", "pytest_plugins", "resolve_name(", "locate("),
)
_QUOTED_NAME = re.compile(r"[\"']([\w./]+)(?::[\w.]+)?[\"']")
_RUN_MAGIC = re.compile(r"%run\b.*?([\w.]+?)\.(?:py|ipynb)\b")
_WRITTEN_ROOT = re.compile(
    r"\n *+(?!self\b)(\w++)(?=[.[])"
    r"(?:(?:\.\w++|\[[^]\n]*+\])++ *+[-+|]?=[^=]|[\w.]*?\.(?:update|setdefault)\()"
)
_SETATTR_ROOT = re.compile(r"setattr\(\s*(\w+)")
_MAIN_GUARD = re.compile(r"\nif +__name__ *==")
MAX_LINE_PREFIX = 300
_TOP_LEVEL_CALL = re.compile(r"^(?:[\w.]+\(|for |with |while )", re.MULTILINE)


class ImportScan(NamedTuple):
    # Dotted names that may be modules, with a leading dot per relative level.
    modules: list[str]
    # Whether the file loads modules whose names are computed.
    has_dynamic_imports: bool
    has_main_guard: bool
    # Whether it appears to assign an attribute or item of an import, or to change `sys.path`.
    writes_to_imports: bool


def scan_imports(text: str) -> ImportScan:
    modules: dict[str, None] = {}
    imported_words: set[str] = set()
    text = f"\n{text}"
    for package, names in _iter_import_statements(text):
        imported_words.update(re.findall(r"\w+", names))
        prefix = package if package.endswith(".") or not package else f"{package}."
        imported = [prefix + name for name in _IMPORTED_NAME.findall(names) if name]
        modules.update(dict.fromkeys(imported or [package]))
    literals = [literal for loader in _LOADERS for literal in loader.findall(text)]
    modules.update(dict.fromkeys((*literals, *_RUN_MAGIC.findall(text))))
    has_dynamic_imports = "" in literals or any(name in text for name in _DYNAMIC_LOADERS)
    if has_dynamic_imports:
        quoted = (name.removesuffix(".py").replace("/", ".") for name in _QUOTED_NAME.findall(text))
        modules.update(dict.fromkeys(quoted))
    modules.pop("", None)
    roots = (*_WRITTEN_ROOT.findall(text), *_SETATTR_ROOT.findall(text))
    writes_to_imports = "sys.path" in text or not imported_words.isdisjoint(roots)
    has_main_guard = bool(_MAIN_GUARD.search(text))
    return ImportScan(list(modules), has_dynamic_imports, has_main_guard, writes_to_imports)


def _iter_import_statements(text: str) -> Iterator[tuple[str, str]]:
    """Yield the package after `from`, if any, and the text after `import`."""
    for match in _IMPORT.finditer(text):
        prefix = text[max(match.start() - MAX_LINE_PREFIX, 0) : match.start()].rpartition("\n")[2]
        if before := _BEFORE_IMPORT.fullmatch(prefix):
            yield before[1] or "", match[1]


def may_run_as_script(text: str) -> bool:
    """Return whether `text`, run as a script, can resolve its imports and executes code."""
    has_relative_import = re.search(r"^from +\.", text, re.MULTILINE)
    return not has_relative_import and bool(
        _MAIN_GUARD.search(text) or _TOP_LEVEL_CALL.search(text)
    )
