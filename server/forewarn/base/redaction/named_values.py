"""Credentials that follow a name such as `password`, `API_KEY` or `--token`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from forewarn.base.redaction.values import (
    MIN_SECRET_LENGTH,
    NULL_WORDS,
    Span,
    has_letter_and_digit,
    is_high_entropy,
    is_placeholder,
    is_prose,
)

# Only this much of a value is examined, so that rejecting one takes constant time.
_EXAMINED_LENGTH = 256


class _Sensitivity(Enum):
    # Any value is a credential, as for `password`.
    HIGH = auto()
    # Lexers and tokenizers use the name too: `token`.
    MEDIUM = auto()
    # Only a random-looking value is a credential, as for `key`.
    LOW = auto()


_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_NAME = re.compile(
    r"""(?: pass(?:word|wd|phrase|code) | secret | _(?:pwd|pw|psk)
          | (?:db|user|admin|smtp|mail)_?pass
          | (?:api|access|secret|private|account|master|encryption|signing|license|auth|admin
              |service|subscription|client|app|shared|role)_?key(?:_base|_data)?
          | (?:access|auth|api|refresh|bearer|session|security|id|oauth|private|secret|bot|csrf
              |xsrf|hf|hub|github|gitlab|gh|npm|pypi|slack|vault|sas|jwt|admin|deploy)_?token
        )s?$""",
    re.VERBOSE,
)
_MEDIUM_WORDS = frozenset("token pwd credential credentials auth authorization jwt".split())
_LOW_WORDS = frozenset({"key", "keys", "tokens", "sig", "signature", "session", "sessionid", "pat"})
_ENVIRONMENT_WORDS = _MEDIUM_WORDS | {"key", "pat", "pass"}
# Words that make `..._TOKEN` or `..._KEY` part of a vocabulary or of a data structure.
_NON_SECRET_WORDS = frozenset(
    "pad eos bos unk sep cls mask special start end stop next last first image video audio "
    "per num max min primary foreign sort partition cache public label column index".split()
)
_WORD = re.compile(r"(?<![\w.-])[\w.-]++")
_SEPARATOR = re.compile(
    r"""(?P<closed>\\{0,3}["']\]?)?
    (?: (?P<assignment>(?::[ ]&?[Ss]tr(?:ing)?)?[ \t]{0,40}+(?:=>|:=|==?+))
      | (?P<colon>[ ]?:(?!:)) | (?P<comma>,) | (?P<verb>[ ](?:is|was)\b:?|[ ]provided:)
      | (?P<space>[ ]) )
    [ \t]{0,40}+ (?:(?:Some|SecretStr)\()?""",
    re.VERBOSE,
)
_QUOTED_VALUE = re.compile(
    r"""[bru]?(?: \\{1,3}+["'](?P<escaped>(?:(?!\\{1,3}+["']).)*+)
                | "(?P<double>(?:[^"\\\n]|\\.)*+) | '(?P<single>(?:[^'\\\n]|\\.)*+)
                | `(?P<backtick>[^`\n]*+) )""",
    re.VERBOSE,
)
# It ends at a space or a closing quote, or before the next pair of a query or connection string.
_BARE_VALUE = re.compile(
    r"""(?:(?![&;,][\w.-]{1,40}=|\\[nr"']|["'`](?!\w))\S)++""",
)
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_LINE_START = re.compile(r"(?:^|\n)[ \t]*(?:export |set |declare -x |ENV )?\Z")


def find_named_values(text: str) -> Iterator[Span]:
    """Yield the values in `NAME=value`, `"name": "value"`, `--name value` and similar forms."""
    position = 0
    while word := _WORD.search(text, position):
        position = word.end()
        # In prose, `API key` is one name.
        prefix = "api_" if text[max(word.start() - 4, 0) : word.start()].lower() == "api " else ""
        if not (sensitivity := _classify_name(prefix + word[0][-100:])):
            continue
        separator = _SEPARATOR.match(text, position)
        if separator and (span := _find_value(text, word, separator, sensitivity)):
            yield span
            position = span[1]


@lru_cache(maxsize=4096)
def _classify_name(name: str) -> _Sensitivity | None:
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    if not words or name.endswith("."):
        return None
    *qualifiers, last = words
    if _SECRET_NAME.search("_".join(words)):
        return _Sensitivity.HIGH
    if not _NON_SECRET_WORDS.isdisjoint(qualifiers):
        return None
    if name.isupper() and last in _ENVIRONMENT_WORDS and (qualifiers or last == "token"):
        return _Sensitivity.HIGH
    if last in _MEDIUM_WORDS:
        return _Sensitivity.MEDIUM
    return _Sensitivity.LOW if last in _LOW_WORDS else None


def _find_value(
    text: str, name: re.Match[str], separator: re.Match[str], sensitivity: _Sensitivity
) -> Span | None:
    """Return the span of the value after `separator`, if it is a credential."""
    start, preceding = separator.end(), text[max(name.start() - 2, 0) : name.start()]
    is_option = name[0].startswith("-") and preceding[-1:] in " \t\n'\"`[("
    is_quoted = bool(_QUOTED_VALUE.match(text, start, start + 5))
    # A comma separates a name from its value only in an argument list or a pair.
    is_pair = is_quoted and separator["closed"] and (is_option or preceding.startswith("("))
    is_file_name = preceding.endswith("/") and separator["colon"]
    if (separator["comma"] and not is_pair) or is_file_name:
        return None
    is_environment_line = (
        separator[0] == "="
        and name[0].isupper()
        and bool(_LINE_START.search(text[max(name.start() - 40, 0) : name.start()]))
    )
    pattern = _QUOTED_VALUE if is_quoted else _REST_OF_LINE if is_environment_line else _BARE_VALUE
    if not (examined := _match_value(pattern, text, start, start + _EXAMINED_LENGTH)):
        return None
    value = text[examined[0] : examined[1]]
    if is_placeholder(value) or (is_option and _is_usage_text(name[0], value)):
        return None
    if value.lower() in NULL_WORDS or (not separator["assignment"] and is_prose(value)):
        return None
    is_assigned = separator["assignment"] or is_option or (separator["closed"] and is_quoted)
    if sensitivity is _Sensitivity.HIGH:
        is_stated = is_assigned or is_quoted or not separator["space"]
        is_credential = bool(is_stated) or has_letter_and_digit(value)
    elif sensitivity is _Sensitivity.MEDIUM:
        is_credential = is_high_entropy(value) or (
            len(value) >= MIN_SECRET_LENGTH
            and not value.startswith(("/", "~"))
            and bool(is_assigned or len(value) >= 20 or has_letter_and_digit(value))
        )
    else:
        is_credential = is_high_entropy(value)
    return _match_value(pattern, text, start, len(text)) if is_credential else None


def _match_value(pattern: re.Pattern[str], text: str, start: int, limit: int) -> Span | None:
    if not (match := pattern.match(text, start, limit)):
        return None
    if match.lastgroup:
        return match.span(match.lastgroup)
    value = match[0].rstrip()
    if pattern is _BARE_VALUE:
        # Punctuation after a value belongs to the sentence, unless the value opened the bracket.
        value = value.rstrip(".,;:)" if value[0] in "<[{$" else ".,;:)]}>")
    return start, start + len(value)


def _is_usage_text(option: str, value: str) -> bool:
    """Return whether `value` is another option, or the placeholder in `--api-key API_KEY`."""
    return value.startswith("--") or value == option.strip("-").upper().replace("-", "_")
