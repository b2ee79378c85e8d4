"""The `cfg` options that a target triple implies."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from functools import cache

# The pattern of a triple's first component, then `target_arch`, pointer width and endianness.
_ARCHITECTURES = (
    (r"x86_64h?", "x86_64", "64", "little"),
    (r"i[356]86", "x86", "32", "little"),
    (r"aarch64|arm64e", "aarch64", "64", "little"),
    (r"arm|(arm|thumb)v\d[\w.]*", "arm", "32", "little"),
    (r"wasm32(v1)?", "wasm32", "32", "little"),
    (r"riscv32\w*", "riscv32", "32", "little"),
    (r"riscv64\w*", "riscv64", "64", "little"),
    (r"loongarch64", "loongarch64", "64", "little"),
    (r"powerpc64le", "powerpc64", "64", "little"),
    (r"powerpc64", "powerpc64", "64", "big"),
    (r"s390x", "s390x", "64", "big"),
)
# The pattern of the rest, then `target_vendor`, `target_os`, `target_env` and `target_family`.
_SYSTEMS = (
    (r"unknown-linux-gnu(eabi|eabihf)?", "unknown", "linux", "gnu", "unix"),
    (r"unknown-linux-musl(eabi|eabihf)?", "unknown", "linux", "musl", "unix"),
    (r"linux-android(eabi)?", "unknown", "android", "", "unix"),
    (r"apple-darwin", "apple", "macos", "", "unix"),
    (r"apple-ios", "apple", "ios", None, "unix"),
    (r"pc-windows-msvc", "pc", "windows", "msvc", "windows"),
    (r"pc-windows-gnu(llvm)?", "pc", "windows", "gnu", "windows"),
    (r"unknown-freebsd", "unknown", "freebsd", None, "unix"),
    (r"unknown-netbsd", "unknown", "netbsd", "", "unix"),
    (r"unknown-openbsd", "unknown", "openbsd", "", "unix"),
    (r"unknown-unknown", "unknown", "unknown", "", "wasm"),
    (r"unknown-emscripten", "unknown", "emscripten", "", "unix wasm"),
    (r"wasip\d(-threads)?", "unknown", "wasi", None, "wasm"),
    (r"(unknown-none|none(?=-))(-eabi|-eabihf|-elf|-softfloat)?", "unknown", "none", "", ""),
)
_ATOMIC_WIDTHS = ("8", "16", "32", "64", "ptr")


@cache
def get_target_options(triple: str) -> Mapping[tuple[str, str | None], bool]:
    """Map `(name, value)` to whether `triple` sets it, and `(name, None)` for all other values.

    An option that is in neither form is unknown, as are all those of a custom target.
    """
    architecture, _, system = triple.partition("-")
    hardware = next((row for row in _ARCHITECTURES if re.fullmatch(row[0], architecture)), None)
    software = next((row for row in _SYSTEMS if re.fullmatch(row[0], system)), None)
    if hardware is None or software is None:
        return {}
    _, arch, pointer_width, endian = hardware
    _, vendor, operating_system, environment, families = software
    values = {
        "target_arch": [arch],
        "target_pointer_width": [pointer_width],
        "target_endian": [endian],
        "target_vendor": [vendor],
        "target_os": [operating_system],
        "target_family": families.split(),
    }
    if environment is not None:
        values["target_env"] = [environment]
    options: dict[tuple[str, str | None], bool] = {(name, None): False for name in values}
    options |= {(name, value): True for name in values for value in values[name]}
    if pointer_width == "64" and operating_system != "none":
        for name in ("target_has_atomic", "target_has_atomic_load_store"):
            options |= {(name, width): True for width in _ATOMIC_WIDTHS}
    return options


@cache
def get_interpreter_triple() -> str:
    """Return the triple of the machine that this Python runs on."""
    import platform

    machine = platform.machine().lower()
    architecture = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
    systems = {"linux": "unknown-linux-gnu", "darwin": "apple-darwin", "win32": "pc-windows-msvc"}
    return f"{architecture}-{systems.get(sys.platform, sys.platform)}"
