"""Invariants of forewarn's parsers for any text, and the fuzzer's seed corpus."""

from forewarn.explain.deduplication import deduplicate_traces
from forewarn.index.keys import list_key_choices
from forewarn.matching.templates import Message
from forewarn.records.readers import RecordCopy, read_records
from forewarn.records.templates import format_template, parse_template
from tests.logs.samples import SAMPLES, parse_chunks
from tests.records.test_readers import PAGE


def check_traces(text):
    traces = parse_chunks(text)
    split_index = len(text) // 3
    assert parse_chunks(text[:split_index], text[split_index:]) == traces
    assert all(1 <= trace.log_line <= text.count("\n") + 1 for trace in deduplicate_traces(traces))


def check_pages(text):
    for entry in read_records(text.encode(), "page.txt"):
        assert 1 <= (entry.location.line or 1) <= len(text.splitlines()) + 1
        if isinstance(entry, RecordCopy):
            assert (
                type(entry.record).model_validate(entry.record.model_dump(by_alias=True))
                == entry.record
            )


def check_templates(text):
    message, _, pattern = text.partition("\n\n")
    template = parse_template(message, pattern)
    assert len(template.literals) == len(template.placeholders) + 1
    assert all(list_key_choices([template]))
    if any(map(str.strip, template.literals)):
        assert Message("7".join(template.literals)).align_template(template)
        if template.placeholders:
            assert parse_template(*format_template(template)).literals == template.literals


SEED_CORPUS = {
    check_traces: [log for log, _ in SAMPLES.values()],
    check_pages: [PAGE, '{"id": "r1", "errorMessage": "level {n} is too high"}'],
    check_templates: [
        "level {n} is over %d%% of ${limit}",
        "cannot read {path!r} (at %(line)s)\n\ncannot read (.+?) \\(at (.+?)\\)",
    ],
}
