"""The targets and `--cfg` flags that Cargo's configuration and environment variables select."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from forewarn.absint.truth import MAYBE, YES
from forewarn.base.toml_files import TomlTable
from forewarn.languages.rust.environment.cargo.config import (
    CargoConfig,
    get_build_variables,
    get_words,
)
from forewarn.languages.rust.environment.cargo.tables import get_table
from forewarn.languages.rust.environment.cfg import (
    ANY_PLATFORM,
    CfgOption,
    Configuration,
    Platform,
    parse_options,
)
from forewarn.languages.rust.environment.discovery import find_host_triple, list_toolchain_targets


class Platforms(NamedTuple):
    target: frozenset[Platform]
    # Of build scripts, procedural macros and their dependencies.
    host: frozenset[Platform]


def find_platforms(configs: Iterable[CargoConfig], declared_flags: set[CfgOption]) -> Platforms:
    """Return the platforms of the builds under `configs`, which may pass `declared_flags`."""
    pairs = [pair for config in configs for pair in _list_platform_pairs(config)]

    def add_declared_flags(platform: Platform) -> Platform:
        possible = platform.possible_flags
        return replace(
            platform, possible_flags=None if possible is None else possible | declared_flags
        )

    return Platforms(
        frozenset(add_declared_flags(target) for target, _ in pairs),
        frozenset(add_declared_flags(host) for _, host in pairs),
    )


def _list_platform_pairs(config: CargoConfig) -> Iterator[tuple[Platform, Platform]]:
    """Yield the target and the host platform of each build under `config`."""
    if config.warnings:
        yield ANY_PLATFORM, ANY_PLATFORM
        return
    table, host = config.merged_table, find_host_triple(config.working_directory)
    aliases = get_table(table, "alias")
    extra_targets = list_toolchain_targets(config.working_directory)
    for alias in aliases:
        extra_targets += _list_option_values(get_words(aliases, alias), "--target")
    # Another shell, or the editor, may not have this process's variables.
    for variables in ({}, get_build_variables()):
        targets = variables.get("CARGO_BUILD_TARGET", "").split()
        targets = targets or get_words(get_table(table, "build"), "target")
        if not targets:
            platform = _create_platform(host, table, variables)
            yield platform, platform
        for target in (*targets, *extra_targets):
            triple = host if target == "host-tuple" else target
            # With an explicit target, the host gets no flags.
            yield _create_platform(triple, table, variables), Platform(host)


def _create_platform(triple: str, table: TomlTable, variables: Mapping[str, str]) -> Platform:
    if triple.endswith(".json"):
        return ANY_PLATFORM
    arguments, possible_arguments = _select_rustflags(triple, table, variables)
    flags = _parse_cfg_flags(arguments)
    # `@path` reads more arguments from a file.
    if any(word.startswith("@") for word in (*arguments, *possible_arguments)):
        return Platform(triple, flags, None)
    return Platform(triple, flags, _parse_cfg_flags(possible_arguments))


def _select_rustflags(
    triple: str, table: TomlTable, variables: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the arguments that every build passes, and those that some may.

    Cargo takes them from the first of four sources that is set.
    """
    if "CARGO_ENCODED_RUSTFLAGS" in variables:
        return variables["CARGO_ENCODED_RUSTFLAGS"].split("\x1f"), []
    if "RUSTFLAGS" in variables:
        return variables["RUSTFLAGS"].split(), []
    variable = f"CARGO_TARGET_{re.sub('[-.]', '_', triple).upper()}_RUSTFLAGS"
    arguments, possible_arguments = variables.get(variable, "").split(), []
    # The flags can themselves decide which `cfg(...)` tables match.
    configuration = Configuration(frozenset({Platform(triple, possible_flags=None)}))
    for key in get_table(table, "target"):
        words = get_words(get_table(table, "target", key), "rustflags")
        if (truth := configuration.matches_target(key)) is YES:
            arguments += words
        elif truth is MAYBE:
            possible_arguments += words
    if arguments:
        return arguments, possible_arguments
    arguments = get_words(get_table(table, "build"), "rustflags")
    arguments += variables.get("CARGO_BUILD_RUSTFLAGS", "").split()
    return ([], possible_arguments + arguments) if possible_arguments else (arguments, [])


def _parse_cfg_flags(arguments: Sequence[str]) -> frozenset[CfgOption]:
    return frozenset().union(*map(parse_options, _list_option_values(arguments, "--cfg")))


def _list_option_values(arguments: Sequence[str], option: str) -> list[str]:
    """Return each value that `arguments` give `option`, as the next word or after `=`."""
    separate = [value for name, value in pairwise(arguments) if name == option]
    return separate + [
        word.partition("=")[2] for word in arguments if word.startswith(f"{option}=")
    ]
