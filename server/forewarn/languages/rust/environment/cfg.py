"""Conditional compilation: whether a `cfg` predicate holds in all, none or some of the builds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from forewarn.absint.truth import MAYBE, NO, YES, Truth, reduce_and, reduce_or, to_truth
from forewarn.languages.rust.environment.triples import get_target_options

# `name` or `name = "value"`.
CfgOption = tuple[str, str | None]

_TOKEN = re.compile(r'"[^"]*"|\w+|[(),=]')
_COMMENT = re.compile(r"//[^\n\"]*$", re.MULTILINE)
_MAX_TOKENS = 600

# Set only by tools that do not run the program as Cargo builds it.
_TOOL_NAMES = frozenset({"doc", "doctest", "docsrs", "miri", "kani", "rustfmt", "clippy"})
# Unset unless a flag or a build script sets them. Any other custom name is unknown.
_OPT_IN_NAMES = frozenset(
    {"doc_cfg", "loom", "crossbeam_loom", "fuzzing", "tokio_unstable", "bootstrap"}
    | {"no_global_oom_handling", "no_rc", "no_sync", "no_fp_fmt_parse"}
)


@dataclass(frozen=True, slots=True)
class Platform:
    """A compilation target with its `--cfg` flags."""

    # None for any target.
    triple: str | None
    flags: frozenset[CfgOption] = frozenset()
    # The flags that only some builds pass; None means any flag.
    possible_flags: frozenset[CfgOption] | None = frozenset()

    def may_pass(self, option: CfgOption) -> bool:
        return self.possible_flags is None or option in self.possible_flags


@dataclass(frozen=True, slots=True)
class Configuration:
    """The `cfg` options of one crate over a set of builds."""

    platforms: frozenset[Platform]
    # The features that every build enables.
    features: frozenset[str] = frozenset()
    # The features that some build enables; None means any feature.
    possible_features: frozenset[str] | None = frozenset()
    test: Truth = NO
    has_build_script: bool = False
    _results: dict[str, Truth] = field(default_factory=dict, init=False, compare=False, repr=False)

    def evaluate_predicate(self, predicate: str) -> Truth:
        """Return the truth of `predicate`, the text inside `cfg(...)`."""
        if predicate not in self._results:
            self._results[predicate] = _join_truths(
                self._evaluate_on_platform(predicate, platform) for platform in self.platforms
            )
        return self._results[predicate]

    def matches_target(self, key: str) -> Truth:
        """Return whether the table `[target.<key>]` applies; `key` is a triple or `cfg(...)`."""
        if key.startswith("cfg("):
            return self.evaluate_predicate(key[4:-1])
        triples = (platform.triple for platform in self.platforms)
        return _join_truths(MAYBE if name is None else to_truth(name == key) for name in triples)

    def _evaluate_on_platform(self, predicate: str, platform: Platform) -> Truth:
        tokens = _TOKEN.findall(_COMMENT.sub("", predicate))
        if len(tokens) > _MAX_TOKENS:
            return MAYBE
        return reduce_and(
            _evaluate_list(iter(tokens), lambda option: self._is_set(option, platform))
        )

    def _is_set(self, option: CfgOption, platform: Platform) -> Truth:
        name, value = option
        if option in platform.flags or option == ("true", None):
            return YES
        if value is None and name in ("unix", "windows"):
            name, value = "target_family", name
        if name.startswith("target_"):
            options = get_target_options(platform.triple or "")
            is_set = options.get((name, value), options.get((name, None)))
            return MAYBE if is_set is None else to_truth(is_set)
        if name == "feature" and value in self.features:
            return YES
        if platform.possible_flags and option in platform.possible_flags:
            return MAYBE
        if name == "feature":
            possible = self.possible_features
            is_possible = possible is None or value in possible or platform.may_pass(option)
            return MAYBE if is_possible else NO
        if name == "test":
            return self.test
        if name in _OPT_IN_NAMES:
            return MAYBE if self.has_build_script or platform.may_pass(option) else NO
        is_unset = name == "false" or name in _TOOL_NAMES or option == ("panic", "immediate-abort")
        return NO if is_unset else MAYBE


ANY_PLATFORM = Platform(None, possible_flags=None)
# Every feature and target, with no opt-in flag.
ANY_LIBRARY_BUILD = Configuration(frozenset({Platform(None)}), possible_features=None)


def parse_options(text: str) -> set[CfgOption]:
    """Return the options that `text`, a predicate or the argument of `--cfg`, names."""
    matches = re.finditer(r'(\w+)(?:\s*=\s*"([^"]*)")?', text)
    return {(match[1], match[2]) for match in matches}


def _join_truths(truths: Iterable[Truth]) -> Truth:
    distinct = set(truths)
    return distinct.pop() if len(distinct) == 1 else MAYBE


def _evaluate_list(tokens: Iterator[str], is_set: Callable[[CfgOption], Truth]) -> list[Truth]:
    """Evaluate each predicate in `tokens` up to the closing parenthesis."""
    truths: list[Truth] = []
    name = ""
    for token in tokens:
        if token == ")":
            break
        if token == "(":
            inner = _evaluate_list(tokens, is_set)
            combined = {
                "all": reduce_and(inner),
                "any": reduce_or(inner),
                "not": ~reduce_and(inner),
            }
            truths[-1:] = [combined.get(name, MAYBE)]
        elif token.startswith('"'):
            truths[-1:] = [is_set((name, token[1:-1]))]
        elif token not in ",=":
            name = token
            truths.append(is_set((name, None)))
    return truths
