"""Changes to settings, records, packages and workspace folders while the server runs; indexing."""

import pytest
from lsprotocol import types

from tests.lsp import sample_library
from tests.lsp.editor import wait_until

HEAT_250_SOURCE = "import kiln\nkiln.Oven(250)\n"
UNGUARDED_SOURCE = "import kiln\n\ndef bake(wetness):\n    kiln.fire(wetness)\n"


async def hover_until_diagnostic_count(app, count):
    """Hover until `app` has `count` diagnostics: an idle server polls for changes less often."""

    async def has_expected_count():
        await app.request_hover("kiln.")
        return len(await app.wait_for_diagnostics()) == count

    await wait_until(has_expected_count)


@pytest.fixture
def strict_environment(tmp_path):
    environment = sample_library.Environment.create(tmp_path / "stricter")
    environment.install_library(sample_library.SOURCE.replace("300", "200"), "2.0")
    return environment


async def test_new_record_and_changed_settings_are_detected(editor, project):
    app = editor.open_file("app.py", UNGUARDED_SOURCE)
    assert await app.wait_for_diagnostics() == []
    sample_library.add_record(project, {**sample_library.WET_CLAY_RECORD, "risky": True})
    await hover_until_diagnostic_count(app, 1)
    settings = project / "forewarn.toml"
    settings.write_text(settings.read_text() + "hints = false\n")
    await hover_until_diagnostic_count(app, 0)
    assert types.WORKSPACE_DID_CHANGE_WATCHED_FILES in [
        registration.method for registration in editor.registrations
    ]


async def test_new_environment_and_package_upgrade_are_detected(start_editor, tmp_path):
    editor = await start_editor(tmp_path)
    app = editor.open_file("app.py", HEAT_250_SOURCE.replace("250", "350"))
    assert await app.wait_for_diagnostics() == []
    environment = sample_library.Environment.create(tmp_path / ".venv")
    await hover_until_diagnostic_count(app, 1)
    environment.install_library(sample_library.SOURCE.replace("300", "400"), "1.1")
    await hover_until_diagnostic_count(app, 0)


async def test_client_settings_override_file_and_can_change(
    start_editor, project, strict_environment
):
    editor = await start_editor(project, options={"python": str(strict_environment.directory)})
    app = editor.open_file("app.py", HEAT_250_SOURCE)
    await app.wait_for_diagnostics(1)
    settings = {
        "forewarn": {"python": str(sample_library.Environment.create(project / "env").python)}
    }
    editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))
    await app.wait_for_diagnostics(0)


async def test_each_workspace_folder_has_own_environment(
    start_editor, project, strict_environment, tmp_path
):
    second, third = tmp_path / "second", tmp_path / "third"
    configuration = {folder: {"python": "../stricter"} for folder in (second, third)}
    second.mkdir()
    editor = await start_editor(project, second, configuration=configuration)
    assert await editor.open_file("app.py", HEAT_250_SOURCE).wait_for_diagnostics() == []
    assert await editor.open_file(second / "app.py", HEAT_250_SOURCE).wait_for_underlined() == [
        "250"
    ]
    outside = editor.open_file(third / "app.py", HEAT_250_SOURCE)
    assert await outside.wait_for_diagnostics() == []
    event = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(third.as_uri(), "third")], [])
    editor.client.workspace_did_change_workspace_folders(
        types.DidChangeWorkspaceFoldersParams(event)
    )
    await outside.wait_for_diagnostics(1)
    status = await editor.execute_command("status")
    assert any("stricter" in entry["environments"][0]["label"] for entry in status["projects"])


async def test_file_is_checked_without_workspace_folder(start_editor, project):
    editor = await start_editor()
    path = sample_library.write_file(project / "app.py", "import kiln\nkiln.Oven(450)\n")
    assert await editor.open_uri(path.as_uri(), path.read_text()).wait_for_underlined() == ["450"]


async def test_invalid_option_is_reported_and_checking_continues(start_editor, project):
    editor = await start_editor(project, options={"hints": "[yes](command:quit)"})
    assert await editor.open_file(
        "app.py", "import kiln\nkiln.Oven(450)\n"
    ).wait_for_underlined() == ["450"]
    (message,) = await wait_until(lambda: editor.client.messages)
    assert "hints must be true or false" in message.message
    assert "](command:" not in message.message


async def test_missing_environment_is_reported_without_fallback(start_editor, project):
    editor = await start_editor(project, options={"python": str(project / "nowhere")})
    app = editor.open_file("app.py", "import kiln\nkiln.Oven(450)\n")
    assert await app.wait_for_diagnostics() == []
    assert await app.request_hover("Oven") == ""
    assert "nowhere" in (await wait_until(lambda: editor.client.messages))[0].message


async def test_hover_responds_while_indexing_reports_progress(
    start_editor, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("FOREWARN_CACHE_DIR", str(tmp_path / "cold"))
    editor = await start_editor(project)
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)

    def list_progress_kinds():
        reports = editor.client.progress_reports.values()
        return [event.kind for report in reports for event in report]

    await wait_until(list_progress_kinds)
    assert "too wet" in await app.request_hover("fire(")
    assert "end" not in list_progress_kinds()
    await wait_until(lambda: "end" in list_progress_kinds(), timeout=180)
    assert list_progress_kinds()[:2] == ["begin", "report"]
    # An end without a message erases the warning that Helix is showing.
    assert all(values[-1].message for values in editor.client.progress_reports.values())
