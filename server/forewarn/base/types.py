"""The frozen data types that forewarn's layers exchange.

Paths are absolute strings. Lines and columns count from 1, columns in code points, ends exclusive.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Certainty = Literal["certain", "possible"]
Applicability = Literal["safe", "unsafe"]
WarningKind = Literal[
    "unresolved-import",
    "unreadable-manifest",
    "unreadable-records",
    "unchecked-source",
    "environment",
    "internal-error",
]
# Receives the completed count, the total count and the name of the current item.
ProgressCallback = Callable[[int, int, str], None]


def ignore_progress(_done: int, _total: int, _name: str) -> None:
    """Do nothing: the `ProgressCallback` of a caller that displays no progress."""


# Called periodically during long work. It may raise `Cancelled`, or run higher-priority work.
CancellationCheck = Callable[[], None]


def never_cancel() -> None:
    """Do nothing: the `CancellationCheck` of work that cannot be cancelled."""


class ForewarnError(Exception):
    """An operation failed. The message names the cause and is shown to the user."""


class Cancelled(BaseException):
    """Raised by a `CancellationCheck` to abort an analysis whose result is no longer needed."""


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """Lines and columns count from 1, columns in code points, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int

    def contains(self, line: int, column: int) -> bool:
        return (self.line, self.column) <= (line, column) < (self.end_line, self.end_column)


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """A span of one file."""

    path: str
    span: Span


@dataclass(frozen=True, slots=True)
class Document:
    """The current text of a user's file, saved or not. A notebook's code cells are concatenated."""

    path: str
    text: str
    # The first line of each cell; empty for an ordinary file.
    cell_starts: tuple[int, ...] = ()
    # The saved execution count of each cell; empty if none is known.
    execution_counts: tuple[int | None, ...] = ()


@dataclass(frozen=True, slots=True)
class Package:
    """One installed dependency, or a language's standard library."""

    language: str
    name: str
    version: str
    # The base directory of the package's displayed paths, such as site-packages.
    root: str
    # The files and directories of its source, including forewarn's models of it.
    sources: tuple[str, ...]
    # Changes whenever the installed source may have changed.
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Template:
    """A message: `literals[0]`, `placeholders[0]`, `literals[1]` and so on, alternating."""

    literals: tuple[str, ...]
    # The source text of each placeholder's expression.
    placeholders: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = (
            f"{{{name}}}{text}"
            for name, text in zip(self.placeholders, self.literals[1:], strict=True)
        )
        return self.literals[0] + "".join(parts)


@dataclass(frozen=True, slots=True)
class Site:
    """A statement that raises, in a dependency's source or in a model of it."""

    package: str
    version: str
    path: str
    # The display path, such as `torch/nn/modules/conv.py`.
    short_path: str
    line: int
    end_line: int
    # Qualified within the file, such as `Conv2d.__init__`.
    function: str
    error_class: str | None
    # Its possible messages, the most probable first; empty if none could be extracted.
    templates: tuple[Template, ...]
    # Source text of the condition under which it raises; empty if there is none.
    guard: str
    # The stable identifier of a model's site, by which records link to it.
    model_id: str | None = None


@dataclass(frozen=True, slots=True)
class Advice:
    """The user-facing content of a record, merged from all copies of its id."""

    id: str
    repo: str
    message: str
    error_class: str | None
    documentation: str
    solutions: tuple[str, ...]
    risky: bool
    # The author, for the attribution line.
    credit: str
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Edit:
    """Text that replaces a span."""

    location: Location
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits that were verified to remove a finding."""

    title: str
    edits: tuple[Edit, ...]
    # A safe fix has one plausible meaning; any other needs the user's review.
    applicability: Applicability = "unsafe"


@dataclass(frozen=True, slots=True)
class Cause:
    """A value that a guard read, and where the user's code set it."""

    name: str
    value: str
    location: Location | None


@dataclass(frozen=True, slots=True)
class Finding:
    """A prediction about a call."""

    # The offending argument where there is one, otherwise the call.
    location: Location
    call: Span
    certainty: Certainty
    error_class: str
    message: str
    site: Site | None = None
    causes: tuple[Cause, ...] = ()
    # Further offending arguments of the same call.
    other_arguments: tuple[Span, ...] = ()
    # The user's own calls between the reported one and the library, outermost first.
    intermediate_calls: tuple[Location, ...] = ()
    fixes: tuple[Fix, ...] = ()
    advice: Advice | None = None


@dataclass(frozen=True, slots=True)
class AnalysisWarning:
    """A reason why the absence of findings is not a pass."""

    kind: WarningKind
    # For `unresolved-import`, the top-level module name; otherwise a complete sentence.
    detail: str
    # The file concerned, and the line in it, where there is one.
    path: str | None = None
    line: int | None = None


WarningHandler = Callable[[AnalysisWarning], None]


def ignore_warning(_warning: AnalysisWarning) -> None:
    """The `WarningHandler` of a caller that reports no warnings."""


@dataclass(frozen=True, slots=True)
class ReachableSite:
    """A site that a call can reach."""

    site: Site
    # The number of calls between the callee and the site.
    depth: int
    advice: Advice | None = None


@dataclass(frozen=True, slots=True)
class CallReport:
    """What one call, or one function, can raise; the most relevant site first."""

    callee: str
    package: str
    version: str
    reachable_sites: tuple[ReachableSite, ...]
    # False if some code could not be analysed, so more sites may be reachable.
    is_complete: bool
    # The span of the call; None if the function was queried by name.
    call: Span | None = None
    # What is known of the arguments, as (source text, description), such as a tensor's shape.
    arguments: tuple[tuple[str, str], ...] = ()
    # The callee's documentation of failures, as (heading, text), such as Rust's `# Panics`.
    notes: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Frame:
    """One stack frame. In a parsed log, the path may be relative or from another machine."""

    path: str
    line: int
    function: str | None = None
    # The source line that the log printed, stripped, and the part of it that it underlined.
    source: str | None = None
    underlined: str | None = None
    column: int | None = None


@dataclass(frozen=True, slots=True)
class Match:
    """A site, a record or both that may explain a message."""

    site: Site | None
    advice: Advice | None
    # From 0 to 1.
    score: float
    kind: Literal["exact", "similar"]
    # (placeholder, captured text)
    captures: tuple[tuple[str, str], ...] = ()
    # The log's frame is from another version of the library than the one installed.
    is_other_version: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    """An error read from real output. A chain is its outermost error, with the rest as causes."""

    log_line: int
    error_class: str | None
    message: str
    # The innermost frame that the log shows in the user's files, mapped onto the workspace.
    user_frame: Frame | None
    # The user's calls that can reach the site, where the log shows none.
    inferred_frames: tuple[Frame, ...] = ()
    causes: tuple[Failure, ...] = ()
    matches: tuple[Match, ...] = ()


@dataclass(frozen=True, slots=True)
class EnvironmentReport:
    """Which environment a language is using, for `doctor` and the editors' status items."""

    language: str
    # Short enough for a status bar, such as `Python 3.11 (.venv)`.
    label: str
    details: tuple[tuple[str, str], ...]
    problems: tuple[str, ...] = ()
    # Follows a list of unresolved imports: which environment was used, why, and what to do.
    import_advice: str = ""
