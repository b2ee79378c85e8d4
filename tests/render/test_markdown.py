"""A real Markdown parser finds no markup in quoted text."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from forewarn.base.record_details import RecordDetails
from forewarn.base.types import (
    Advice,
    CallReport,
    Cause,
    Document,
    Failure,
    Finding,
    Fix,
    Frame,
    Location,
    Match,
    ReachableSite,
    Site,
    Span,
    Template,
)
from forewarn.records.schema import Record
from forewarn.render.locations import SourceCache
from forewarn.render.markdown import MarkdownRenderer
from forewarn.render.markdown_record import render_record_page
from forewarn.render.markdown_text import format_prose

MARKUP_FRAGMENTS = [
    *("![x](https://localhost/x.png)", "[run](command:quit)", "<img src=x>", "<module>", "<!--"),
    *("<command:quit>", "\x1b[31m", "\x1b]8;;x\a", "__init__", "*a*", "&lt;", "[x]: command:quit"),
    *"`\\[]()<>!#-=+|~_*:. \n\ra",
    *("``", "```", "\n\n", "1.", "    ", "~~~", "---"),
]
markup_texts = st.lists(st.sampled_from(MARKUP_FRAGMENTS), max_size=8).map("".join)
deterministic_settings = settings(derandomize=True, max_examples=300, deadline=None, database=None)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
parser.validateLink = lambda _: True


def parse_tokens(markdown):
    return [node for token in parser.parse(markdown) for node in (token, *(token.children or ()))]


def render_all_views(text, root):
    span = Span(1, 1, 1, 2)
    location = Location(str(root / f"{text}.py"), span)
    site = Site(text, text, location.path, text, 1, 1, text, text, (Template((text,)),), text)
    advice = Advice(text, text, text, text, text, (text, text), True, text, text)
    match = Match(site, advice, 1, "exact", ((text, text),))
    cause = Failure(1, text, text, None)
    failure = Failure(1, text, text, Frame(location.path, 1), causes=(cause,), matches=(match,))
    causes, fixes = (Cause(text, text, location),), (Fix(text, ()),)
    finding = Finding(
        location, span, "certain", text, text, site, causes, (), (location,), fixes, advice
    )
    pairs = ((text, text),)
    report = CallReport(
        text, text, text, (ReachableSite(site, 0, advice),) * 9, False, span, pairs, pairs
    )
    sources = SourceCache(lambda path: Document(path, ""))
    renderer = MarkdownRenderer(sources, str(root), use_links=True)
    fields = ("repo", "errorMessage", "errorClass", "documentation", "exampleFix", "credit")
    record = {"id": "x" + text, "solutions": [text], "tags": [text], "githubUrl": text}
    yield renderer.render_hover([(failure, False)], [], None, None)
    yield renderer.render_hover([], [finding], None, None)
    yield renderer.render_hover([], [], report, root / "page.md")
    yield renderer.render_explanation([failure])
    yield renderer.render_errors_page(report)
    validated = Record.model_validate(record | dict.fromkeys(fields, text))
    yield render_record_page(RecordDetails(validated.to_advice(), validated.to_dict()), [site])


@deterministic_settings
@given(text=markup_texts)
@example(text="command:quit")
@example(text="`a` ![x](https://localhost/x.png) `b")
def test_output_has_no_image_html_command_link_or_escape(text, tmp_path_factory):
    for markdown in render_all_views(text, tmp_path_factory.getbasetemp()):
        assert "\x1b" not in markdown
        for token in parse_tokens(markdown):
            assert token.type not in ("image", "html_inline", "html_block"), markdown
            if token.type == "link_open":
                assert token.attrs["href"].startswith("file:"), markdown


@deterministic_settings
@given(text=markup_texts)
def test_prose_has_no_markup_and_loses_no_text(text):
    parsed = [token for token in parse_tokens(format_prose(text)) if token.type != "inline"]
    kinds = {"paragraph_open", "paragraph_close", "text", "code_inline"}
    assert {token.type for token in parsed} <= kinds

    def list_visible_characters(text):
        return [character for character in text if character != "`" and not character.isspace()]

    expected = text.replace("\x1b", "\\x1b").replace("\a", "\\x07")
    assert list_visible_characters(
        "".join(token.content for token in parsed)
    ) == list_visible_characters(expected)


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Set padding_mode (see above).", "Set padding_mode (see above)."),
        ("Call `x.to(a, b)`, then __init__.", "Call `x.to(a, b)`, then `__init__`."),
        ("A list (such as List<int>).", "A list (such as `List<int>`)."),
    ],
)
def test_prose_uses_code_spans_instead_of_escapes(text, quoted):
    assert format_prose(text) == quoted
