"""ErrLookup's record format, and the fields that forewarn adds to it."""

from __future__ import annotations

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from forewarn.base.types import Advice, Template
from forewarn.records.templates import parse_template

ERRLOOKUP_CREDIT = "ErrLookup (model-written)"
MAX_MESSAGE_LENGTH = 20_000

LineNumber = Annotated[int, Field(ge=0, lt=2**31)]


class Record(BaseModel):
    """One copy of a record. All but the id is optional, so a copy can amend single fields."""

    model_config = ConfigDict(alias_generator=to_camel, extra="allow", frozen=True)

    id: Annotated[str, Field(min_length=1, max_length=200)]
    repo: str = ""
    slug: str | None = None
    error_code: str | None = None
    error_message: Annotated[str, Field(max_length=MAX_MESSAGE_LENGTH)] = ""
    message_pattern: Annotated[str, Field(max_length=2 * MAX_MESSAGE_LENGTH)] | None = None
    error_type: (
        Literal["exception", "error_code", "console", "http", "validation", "panic"] | None
    ) = None
    error_class: str | None = None
    http_status: int | None = None
    severity: Literal["critical", "error", "warning", "info"] | None = None
    file_path: str = ""
    line_number: LineNumber | None = None
    source_code: str | None = None
    source_code_start: LineNumber | None = None
    source_code_end: LineNumber | None = None
    github_url: str | None = None
    documentation: str = ""
    trigger_scenarios: str = ""
    common_situations: str = ""
    solutions: tuple[str, ...] = ()
    example_fix: str | None = None
    handling_strategy: (
        Literal["try-catch", "type-guard", "validation", "retry", "fallback"] | None
    ) = None
    validation_code: str | None = None
    type_guard: str | None = None
    try_catch_pattern: str | None = None
    prevention_tips: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    background_tag: str | None = None
    analyzed_sha: str | None = None
    analyzed_at: str | None = None
    content_changed_at: str | None = None
    schema_version: int | None = None

    # From the envelope of an API reply.
    dataset_version: str | None = None
    # From a saved page: code whose heading was lost, and the two closing sections.
    snippets: tuple[str, ...] = ()
    background: str | None = None
    related_errors: tuple[str, ...] = ()

    # Whether a call that may reach this error gets a hint.
    risky: bool | None = None
    # The installed package or crate, where its own metadata does not name `repo`.
    package: str | None = None
    # The sites in forewarn's models that this explains.
    site_ids: tuple[str, ...] = ()
    # Who wrote the explanation.
    credit: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _reject_snake_case_keys(cls, data: Any) -> Any:
        """Reject snake-case spellings of known fields in `data`, such as `error_message`."""
        if isinstance(data, dict) and (misspelt := _SNAKE_NAMES.intersection(data)):
            name = min(misspelt)
            raise ValueError(f"{name} should be spelt {to_camel(name)}")
        return data

    def get_template(self) -> Template:
        return parse_template(self.error_message, self.message_pattern)

    def get_author(self) -> str:
        is_analysed = self.slug or self.analyzed_at
        return self.credit or (ERRLOOKUP_CREDIT if is_analysed else "a local record")

    def to_advice(self) -> Advice:
        url = self.github_url
        return Advice(
            id=self.id,
            repo=self.repo,
            message=self.error_message,
            error_class=self.error_class,
            documentation=self.documentation,
            solutions=self.solutions,
            risky=bool(self.risky),
            credit=self.get_author(),
            url=url if url and url.startswith("https://") else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that this copy sets, under their JSON names."""
        return self.model_dump(by_alias=True, exclude_unset=True)

    def to_json_bytes(self) -> bytes:
        return (json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n").encode()


_SNAKE_NAMES = frozenset(name for name in Record.model_fields if "_" in name)


def compute_errlookup_id(repo: str, message: str, file_path: str) -> str:
    """Return the id that ErrLookup gives this error, so that its copies merge with local ones."""
    return hashlib.sha256("\x01".join((repo, message, file_path)).encode()).hexdigest()[:16]
