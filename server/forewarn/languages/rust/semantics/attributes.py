"""The attributes of a node, with `cfg` and `cfg_attr` evaluated."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and
from forewarn.languages.rust.environment.cfg import Configuration

_ATTRIBUTE = re.compile(r"#\s*!?\s*\[\s*([\w:\s]*\w)\s*[(=]?(.*?)\)?\s*\]$", re.DOTALL)
_DELIMITER = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\n]*|[(),]', re.DOTALL)
# Attributes that do not rewrite a function's body. Any other may be a macro that does.
_INERT = re.compile(
    r"(\w+::)*(main|test|bench|instrument|async_trait|skip|rustc_\w+|unsafe|no_panic|rstest|serial"
    r"|inline|cold|must_use|allow|warn|deny|forbid|expect|doc|deprecated|track_caller|cfg"
    r"|(un)?stable|no_mangle|export_name|target_feature|ignore|should_panic|lang|optimize"
    r"|automatically_derived|wasm_bindgen|py(function|methods|o3)|new|getter|staticmethod"
    r"|get|post|put|delete|command|do_not_recommend|allow_internal_unstable|(no_)?coverage"
    r"|link_section|macro_use|path|no_implicit_prelude)|clippy::\w+"
)


class Attributes:
    def __init__(
        self, texts: Sequence[str], configuration: Configuration, has_conditional_origin: bool
    ) -> None:
        self.texts = texts
        self._configuration = configuration
        # Set for an item from a macro call or a `cfg_if!` branch that only some builds have.
        self.has_conditional_origin = has_conditional_origin
        self.enabled = self._evaluate_conditions() if texts and "cfg" in "".join(texts) else YES

    @cached_property
    def _entries(self) -> list[tuple[str, str, Truth]]:
        """The name, argument text and `cfg_attr` condition of each attribute."""
        entries: list[tuple[str, str, Truth]] = []
        pending: list[tuple[str, Truth]] = [(text, YES) for text in self.texts]
        for text, truth in pending:
            if truth is NO or not (match := _ATTRIBUTE.match(text)):
                continue
            if match[1] == "cfg_attr":
                predicate, *applied = _split_arguments(match[2])
                truth = reduce_and((truth, self._configuration.evaluate_predicate(predicate)))
                pending += [(f"#[{attribute.strip()}]", truth) for attribute in applied]
            else:
                entries.append((match[1].replace(" ", ""), match[2].strip(), truth))
        return entries

    def get_arguments(self, name: str) -> str | None:
        """Return the arguments of the attribute `name`, if every build has it."""
        return self._arguments_by_name.get(name)

    @cached_property
    def _arguments_by_name(self) -> dict[str, str]:
        return {name: text for name, text, truth in reversed(self._entries) if truth is YES}

    def list_conditional(self, name: str) -> list[str]:
        """Return the arguments of each attribute `name` that only some builds have."""
        return [text for key, text, truth in self._entries if key == name and truth is MAYBE]

    def _evaluate_conditions(self) -> Truth:
        # A `cfg` excludes its node only where it is applied and is false.
        return reduce_and(
            ~reduce_and((truth, ~self._configuration.evaluate_predicate(text)))
            for name, text, truth in self._entries
            if name == "cfg"
        )

    @property
    def is_conditional(self) -> bool:
        """Whether some builds lack the node, and so may have an alternative to it."""
        return self.has_conditional_origin or self.enabled is MAYBE

    @cached_property
    def derive_paths(self) -> list[str]:
        """The derive macros that every build applies, as written but without spaces."""
        lists = (
            text
            for name, text, truth in self._entries
            if name in ("derive", "derive_const") and truth is YES
        )
        paths = ("".join(path.split()) for text in lists for path in _split_arguments(text))
        return [path.removeprefix("::") for path in paths if path]

    @cached_property
    def is_inert(self) -> bool:
        return all(_INERT.fullmatch(name) for name, _, _ in self._entries)


def _split_arguments(text: str) -> list[str]:
    """Split `text` at the commas that are outside parentheses and strings, and drop comments."""
    arguments, depth, position = [""], 0, 0
    for match in _DELIMITER.finditer(text):
        token = match[0]
        arguments[-1] += text[position : match.start()]
        position = match.end()
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            arguments.append("")
        elif not token.startswith("//"):
            arguments[-1] += token
    arguments[-1] += text[position:]
    return arguments
