"""Predictions, hovers and code actions."""

from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from tests.lsp import sample_library
from tests.lsp.editor import NEOVIM, wait_until

OUT_OF_RANGE_SOURCE = "import kiln\n\nheat = 450\noven = kiln.Oven(heat)\n"
MISSPELT_SOURCE = 'import kiln\n\noven = kiln.Oven(mode="gril")\n'


async def test_certain_finding_includes_cause_and_raise_site(profiled_editor):
    app = profiled_editor.open_file("app.py", OUT_OF_RANGE_SOURCE)
    (diagnostic,) = await app.wait_for_diagnostics(1)
    assert (diagnostic.range.start.line, app.get_text(diagnostic.range)) == (3, "heat")
    assert diagnostic.severity == types.DiagnosticSeverity.Error
    assert diagnostic.message == "ValueError: heat must be at most 300 degrees, but got 450"
    cause, site = diagnostic.related_information
    assert (cause.message, cause.location.range.start.line) == ("heat = 450", 2)
    assert site.location.uri.endswith("kiln/__init__.py")
    assert site.location.range.start.line == 3
    hover = await app.request_hover("Oven")
    assert hover.startswith("**Will raise:** `ValueError: heat must be at most 300")
    assert "`heat = 450`" in hover
    assert "kiln 1.0" in hover


async def test_fix_removes_diagnostic(profiled_editor):
    app = profiled_editor.open_file("app.py", MISSPELT_SOURCE)
    fix = await app.find_action("gril", "grill")
    assert fix.is_preferred
    await app.apply_action(fix)
    assert app.text == MISSPELT_SOURCE.replace("gril", "grill")
    assert await app.wait_for_diagnostics() == []


async def test_unsafe_fix_is_labelled_and_not_preferred(editor):
    app = editor.open_file("app.py", MISSPELT_SOURCE.replace("gril", "grilling"))
    fix = await app.find_action("grilling", "(unsafe)")
    assert not fix.is_preferred
    assert "**Unsafe fix:**" in await app.request_hover("Oven")
    await app.apply_action(fix)
    assert app.text == MISSPELT_SOURCE.replace("gril", "grill")


async def test_actions_open_raise_site_and_ignore_line(editor, environment):
    app = editor.open_file("app.py", OUT_OF_RANGE_SOURCE)
    await app.apply_action(await app.find_action("Oven", "Open the raise site"))
    (shown,) = editor.client.shown_documents
    assert shown.uri == (environment.site / "kiln" / "__init__.py").as_uri()
    assert shown.selection.start.line == 3
    assert await app.request_actions("Oven", only=["refactor"]) == []
    assert await app.request_actions("import") == []
    await app.apply_action(await app.find_action("Oven", "Ignore this line"))
    assert app.text.endswith("kiln.Oven(heat)  # forewarn: ignore\n")
    assert await app.wait_for_diagnostics() == []


async def test_risky_record_gives_hint_and_record_page(start_editor, project):
    sample_library.add_record(project, {**sample_library.WET_CLAY_RECORD, "risky": True})
    editor = await start_editor(project)
    app = editor.open_file("app.py", "import kiln\n\ndef bake(wetness):\n    kiln.fire(wetness)\n")
    (hint,) = await app.wait_for_diagnostics(1)
    assert hint.severity == types.DiagnosticSeverity.Hint
    hover = await app.request_hover("fire")
    assert hover.startswith("**May raise:**")
    assert "Let the pot dry for a week." in hover
    assert "the kiln manual" in hover
    await app.apply_action(await app.find_action("fire", "Show the full record"))
    page = Path(to_fs_path(editor.client.shown_documents[0].uri)).read_text(encoding="utf-8")
    assert "```python\nkiln.fire(0.05)\n```" in page
    assert "kiln/__init__.py#L17" in page
    assert "kiln-wet-clay" in [
        record["id"] for record in await editor.execute_command("listRecords")
    ]


async def test_hover_lists_sites_reachable_through_helpers(profiled_editor):
    app = profiled_editor.open_file(
        "app.py", sample_library.FAILING_SOURCE + "def fire(x): pass\nfire(moisture)\n"
    )
    hover = await app.request_hover("fire(moisture))")
    assert "RuntimeError" in hover
    assert "`moisture > 0.1`" in hover
    assert await app.request_hover("import os") == ""
    assert await app.request_hover("fire(moisture)\n") == ""


async def test_long_error_list_is_truncated_with_link_to_page(editor):
    app = editor.open_file("app.py", "import kiln\n\ndef dip(n):\n    kiln.glaze(n)\n")
    hover = await app.request_hover("glaze")
    assert hover.count("will crack") == 4
    assert len(hover.splitlines()) <= 15
    page = Path(to_fs_path(hover.partition("[and 5 more](")[2].partition(")")[0]))
    await wait_until(page.exists)
    assert page.read_text(encoding="utf-8").count("will crack") == 9
    await app.apply_action(await app.find_action("glaze", "List the 9 errors"))
    assert editor.client.shown_documents[0].uri == page.as_uri()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_columns_are_correct_after_emoji(start_editor, project, encoding):
    def offer_encoding(capabilities):
        capabilities.general.position_encodings = [encoding]

    editor = await start_editor(project, profile=NEOVIM, edit_capabilities=offer_encoding)
    assert editor.server_capabilities.position_encoding == encoding
    source = 'import kiln\né = "🔥🔥"; kiln.Oven(label="模型🏺", mode="bake")\n'
    app = editor.open_file("app.py", source)
    assert await app.wait_for_diagnostics() == []
    app.replace_text("bake", "steem")
    (underlined,) = await app.wait_for_underlined(1)
    assert underlined.endswith('"steem"') and underlined in 'mode="steem"'
    assert "Will raise" in await app.request_hover("Oven")
    await app.apply_action(await app.find_action("steem", "steam"))
    assert app.text == source.replace("bake", "steam")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
async def test_edit_positions_ignore_unicode_line_separators(editor, line_ending):
    source = 'import kiln\n\f\nnote = "a\u2028b\x85c"\nkiln.Oven(100)\n'.replace("\n", line_ending)
    app = editor.open_file("app.py", source)
    app.replace_text("100", "400")
    assert await app.wait_for_underlined(1) == ["400"]


async def test_diagnostic_persists_while_another_line_is_edited(editor):
    app = editor.open_file("app.py", "import kiln\n\nkiln.Oven(450)\n")
    await app.wait_for_diagnostics(1)
    for column, character in enumerate('print("a", [1, 2])'):
        position = types.Position(1, column)
        app.edit_range(types.Range(position, position), character)
        await app.wait_for_diagnostics()
    assert {len(params.diagnostics) for params in editor.published} == {1}


async def test_unsaved_edit_rechecks_importing_files(editor):
    config = editor.open_file("config.py", "HEAT = 200\n")
    app = editor.open_file("app.py", "import kiln\nfrom config import HEAT\n\nkiln.Oven(HEAT)\n")
    assert await app.wait_for_diagnostics() == []
    config.replace_text("200", "900")
    assert await app.wait_for_underlined(1) == ["HEAT"]
    config.close()
    await app.wait_for_diagnostics(0)


async def test_closing_file_clears_findings(editor):
    app = editor.open_file("app.py", OUT_OF_RANGE_SOURCE)
    await app.wait_for_diagnostics(1)
    app.close()
    await wait_until(lambda: not editor.get_last_published(app.uri).diagnostics)
    assert await app.request_hover("Oven") == ""


async def test_buffers_with_no_suffix_or_no_file_are_checked(editor):
    for app in (
        editor.open_uri("untitled:Untitled-1", OUT_OF_RANGE_SOURCE),
        editor.open_file("bin/bake", OUT_OF_RANGE_SOURCE),
    ):
        assert await app.wait_for_underlined(1) == ["heat"]


async def test_dependency_file_is_not_checked(editor, environment):
    uri = (environment.site / "kiln" / "__init__.py").as_uri()
    library = editor.open_uri(uri, sample_library.SOURCE + "\nOven(999)\n")
    assert await library.wait_for_diagnostics() == []


async def test_pull_client_gets_refresh_requests_instead_of_pushes(
    start_editor, project, environment
):
    def enable_pull(capabilities):
        capabilities.text_document.diagnostic = types.DiagnosticClientCapabilities()
        capabilities.workspace.diagnostics = types.DiagnosticWorkspaceClientCapabilities(True)

    editor = await start_editor(project, edit_capabilities=enable_pull)
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE + "kiln.Oven(450)\n")

    async def pull_underlined():
        params = types.DocumentDiagnosticParams(app.id)
        report = await editor.client.text_document_diagnostic_async(params)
        return [app.get_text(diagnostic.range) for diagnostic in report.items]

    assert editor.server_capabilities.diagnostic_provider
    assert await pull_underlined() == ["450"]
    editor.send_output(environment.capture_traceback(project / "app.py"))
    await wait_until(lambda: editor.client.diagnostic_refresh_count)
    app.replace_text("450", "250")
    assert await pull_underlined() == ["kiln.fire(moisture)"]
    assert editor.published == []


async def test_pull_diagnostics_require_client_support(editor):
    assert editor.server_capabilities.diagnostic_provider is None


async def test_standard_library_is_checked_without_configuration(start_editor, tmp_path):
    editor = await start_editor(tmp_path)
    app = editor.open_file("app.py", "import textwrap\n\ntextwrap.wrap('some words', width=0)\n")
    (diagnostic,) = await app.wait_for_diagnostics(1)
    assert diagnostic.message == "ValueError: invalid width 0 (must be > 0)"
    assert "textwrap.py" in await app.request_hover("wrap(")
