"""Line patterns that are shared by all trace formats."""

from __future__ import annotations

import re

# A sentinel line that no trace spans: a record boundary, or a consumed line.
BOUNDARY = "\x00"

# It starts with one character class, which is many times faster than an alternation.
PROGRESS_BAR = re.compile(
    r"[%/━█\[E](?:(?<=\d%)\||(?:(?<=\dit/)s|(?<=\ds/)it|(?<=\dB/)s)\b|(?<=[━█])[━█]{2}"
    r"|(?<=\[)=*+>? *+\]|(?<=\bE)TA:? \d)"
)

# The class name at the start of an error line, with or without a message.
CLASS_NAME = r"(?:[A-Za-z_][\w$]*+\.|<locals>\.)*+[A-Za-z_][\w$]*+"
_ERROR_NAME = re.compile(
    r"(?:Error|Exception|Exit|Interrupt|Iteration|ExceptionGroup|Failure|Fault|Timeout|Throwable"
    r"|NotFound|DoesNotExist|Denied|\.\w*error)$"
)
ERROR_LINE = re.compile(rf"(?P<name>{CLASS_NAME})(?:\([\w.]+\))?(?::(?: |$)(?P<message>.*))?$")

TIME = (
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/]\w{2,3}[-/]\d{2,4}|\d\d?:\d\d:\d\d"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [ \d]?\d\b"
)
LEVEL = r"TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERROR|SEVERE|CRITICAL|FATAL|LOG"
# Left for `re` to compile on first use: most runs on one traceback never need it.
_NEW_RECORD = rf"""(?x)
      [\[(]?(?:{TIME}|(?:{LEVEL})\b|[IWEF]\d{{4}}\ \d|\d\d:\d\d\b|\d{{10}}|(?:time|level|ts)=)
    | \[[\w .:/,-]{{1,60}}\](?::|\ +\[|\ +(?:{LEVEL})) | [\w.-]{{1,60}}\ +\|(?:\ |$)
    | \#\#\[ | ::(?:(?:end)?group|error|warning|notice|debug)\b | \(\w[^()]{{0,40}}pid=
    # Prompts
    | (?:\([\w.-]+\)\ )?(?:\[?[\w.-]+@[\w.-]+[: ]|(?:\S*\ ?[$%]|\S*\#|[\u276f➜λ])(?:\ |$))
    | >>>(?:\ |$) | In\ \[\d*\]: | \(Pdb\) | i?pdb> | PS\ .*> | [A-Z]:\\[^:]*>
    # Rulers, and the start of something else
    | \s*(?:[-=_*!~─━]{{5}}|(?:_\ ){{3}}|[╭┌]─|\+-[-+]) | ---\ [A-Z]+: | ===\ [A-Z] | \"\"\"$
    | \s*(?:\+\ Exception\ Group\ )?Traceback\ \(most | \s*File\ ".*",\ line\ \d
    | During\ handling\ of | The\ above\ exception | Exception\ (?:in|ignored)\b
    | Process\ \S+:$ | Task\ exception\ was | Call\ stack: | thread\ '.*'.*\ panicked
    | \S+:\d+:\ \w+Warning: | \S+:\d+:\ \w+$
    # What shells and launchers say afterwards
    | make(?:\[\d+\])?:\  | npm\ (?:ERR!|error) | s(?:run|batch|lurmstepd):\ | error:\ | FAILED\b
    | exit\ status\ \d | (?i:[\w .:-]{{0,60}}\bexit(?:ed\ with)?\ (?:code|status)\b)
    | \[Process\ exited
    | test\ \S+\ \.\.\. | failures:$ | Node\.js\ v\d | forewarn:\  | \d+\ (?:failed|passed)\b
    """


def is_error_name(name: str) -> bool:
    return _ERROR_NAME.search(name) is not None


def is_record_start(text: str) -> bool:
    """Return whether `text` starts a new log record, and so cannot continue a message."""
    return bool(
        text.startswith(BOUNDARY) or re.match(_NEW_RECORD, text) or PROGRESS_BAR.search(text)
    )


def get_indent(text: str) -> int:
    return len(text) - len(text.lstrip())
