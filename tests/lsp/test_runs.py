"""Runtime diagnostics from terminal output and from `forewarn run`."""

import asyncio
import os
import shutil
import subprocess

import pytest
from lsprotocol import types
from markdown_it import MarkdownIt

from forewarn.runner import spool
from tests.lsp import sample_library
from tests.lsp.editor import FOREWARN_COMMAND, wait_until

CALL = "kiln.fire(moisture)"


@pytest.fixture
def traceback(project, environment):
    sample_library.add_record(project, sample_library.WET_CLAY_RECORD)
    return environment.capture_traceback(
        sample_library.write_file(project / "app.py", sample_library.FAILING_SOURCE)
    )


@pytest.fixture
async def app(traceback, editor):
    """An open buffer that has a runtime diagnostic from a failed run."""
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    editor.send_output(traceback)
    assert await app.wait_for_underlined(1) == [CALL]
    return app


async def test_chunked_traceback_is_reported_while_stream_is_open(traceback, profiled_editor):
    app = profiled_editor.open_file("app.py", sample_library.FAILING_SOURCE)
    coloured = traceback.replace("RuntimeError", "\x1b[1;35mRuntimeError\x1b[0m")
    raw = "\x1b]633;C\a" + coloured.replace("\n", "\r\n")
    for offset in range(0, len(raw), 7):
        profiled_editor.send_output(raw[offset : offset + 7], done=False)
    (diagnostic,) = await app.wait_for_diagnostics(1)
    assert app.get_text(diagnostic.range) == CALL
    assert diagnostic.message == (
        "Failed in a run: RuntimeError: the clay is too wet to fire: its moisture is 0.4"
    )
    hover = await app.request_hover("fire(")
    for part in ("`moisture = 0.4`", "`moisture > 0.1`", "kiln 1.0", "Let the pot dry for a week."):
        assert part in hover
    assert await app.find_action("fire(", "Show the full record")


async def test_failure_is_updated_when_more_output_arrives(traceback, editor):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    editor.send_output(traceback[: traceback.rindex(": its moisture")], done=False)
    assert (await app.wait_for_diagnostics(1))[0].message.endswith("too wet to fire")
    editor.send_output(": its moisture is 0.4\n", done=False)
    await wait_until(lambda: "0.4" in str(editor.get_last_published(app.uri).diagnostics))
    assert await app.wait_for_underlined() == [CALL]


async def test_diagnostic_moves_with_code_until_statement_is_edited(app):
    app.replace_text("import os\n", "import os\nimport sys\n\n")
    assert await app.wait_for_underlined() == [CALL]
    app.set_text("# 🔥\n" + app.text.replace("print(", "if True:\n    print(") + "done = True\n")
    assert await app.wait_for_underlined() == [CALL]
    app.replace_text("(moisture))", "(moisture / 10))")
    assert await app.wait_for_underlined() == []


async def test_diagnostic_is_located_in_buffer_with_unsaved_edits(traceback, editor):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    app.replace_text("import os\n", "import os\n\n\n\n")
    editor.send_output(traceback)
    assert await app.wait_for_underlined(1) == [CALL]


async def test_statement_changed_during_run_gets_no_diagnostic(traceback, editor):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE.replace(CALL, "str(moisture)"))
    editor.send_output(traceback)
    line = traceback.splitlines()[-1]
    assert (await wait_until(lambda: editor.execute_command("failureInLine", line)))[
        "location"
    ] is None
    assert await app.wait_for_underlined() == []


async def test_diagnostic_is_cleared_only_by_rerun_of_same_command(app):
    app.editor.send_output("all well\n", stream="ls")
    await asyncio.sleep(0.3)
    assert await app.wait_for_underlined() == [CALL]
    app.editor.send_output("", done=False)
    await app.wait_for_diagnostics(0)


async def test_same_failure_from_two_streams_is_deduplicated(app, traceback):
    count = len(app.editor.published)
    app.editor.send_output(traceback, stream="debug")
    await wait_until(lambda: len(app.editor.published) > count)
    assert await app.wait_for_underlined() == [CALL]


async def test_newer_shell_failure_replaces_older(traceback, editor, environment):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    other = editor.open_file("other.py", "import kiln, sys\nkiln.glaze(len(sys.argv) + 2)\n")
    second = environment.capture_traceback(editor.root / "other.py")
    for text, failed, passing in (
        (traceback, app, other),
        (second, other, app),
        (traceback, app, other),
    ):
        editor.send_output(f"$ python\n{text}", stream="terminal 1", done=False)
        await failed.wait_for_diagnostics(1)
        await passing.wait_for_diagnostics(0)


async def test_closed_file_gets_runtime_diagnostic(traceback, editor):
    uri = (editor.root / "app.py").as_uri()
    editor.send_output(traceback)
    await wait_until(lambda: editor.get_last_published(uri))
    location = await editor.execute_command("lastFailure")
    assert (location["uri"], location["range"]["start"]["line"]) == (uri, 5)
    assert await editor.open_file("app.py", sample_library.FAILING_SOURCE).wait_for_underlined(
        1
    ) == [CALL]


async def test_change_on_disk_clears_diagnostic_of_closed_file(app):
    app.close()
    await wait_until(lambda: app.editor.get_last_published(app.uri).version is None)
    assert app.editor.get_last_published(app.uri).diagnostics
    sample_library.write_file(app.editor.root / "app.py", "print('fixed')\n")
    event = types.FileEvent(app.uri, types.FileChangeType.Changed)
    app.editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await wait_until(lambda: not app.editor.get_last_published(app.uri).diagnostics)


async def test_commands_link_and_clear_failures(app, traceback):
    editor, line = app.editor, traceback.splitlines()[-1]
    link = await editor.execute_command("failureInLine", f"[rank0]: {line}")
    assert (link["text"], link["location"]["uri"]) == (line, app.uri)
    assert await editor.execute_command("failureInLine", "fired at cone 6") is None
    await editor.execute_command("clearMarks")
    await app.wait_for_diagnostics(0)
    assert await editor.execute_command("lastFailure") is None


async def test_explain_command_explains_traceback(traceback, editor):
    explanation = await editor.execute_command("explain", traceback)
    assert "app.py:6" in explanation
    assert "Let the pot dry for a week." in explanation
    assert await editor.execute_command("explain", "nothing is wrong") is None


async def test_message_without_frames_warns_on_inferred_call(traceback, editor):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    editor.send_output(traceback.splitlines()[-1] + "\n")
    (diagnostic,) = await app.wait_for_diagnostics(1)
    assert app.get_text(diagnostic.range) == CALL
    assert diagnostic.severity == types.DiagnosticSeverity.Warning


async def test_forewarn_run_posts_failure_to_server(traceback, editor, environment):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    command = [*FOREWARN_COMMAND, "run", "--", environment.python, "app.py"]
    assert subprocess.run(command, cwd=editor.root, capture_output=True).returncode == 1
    assert await app.wait_for_underlined(1) == [CALL]
    subprocess.run(command, cwd=editor.root, check=True, env={**os.environ, "MOISTURE": "0"})
    await app.wait_for_diagnostics(0)


async def test_output_is_neither_logged_nor_stored(app, traceback, tmp_path_factory):
    app.editor.send_output(traceback.replace("0.4", "hunter2-secret"))
    await wait_until(lambda: "hunter2" in str(app.editor.get_last_published(app.uri).diagnostics))
    assert "hunter2" in await app.request_hover("fire(")
    assert "hunter2" in await app.editor.execute_command(
        "explain", traceback.replace("0.4", "hunter2")
    )
    stored = (tmp_path_factory.getbasetemp() / "cache").rglob("*")
    assert not [path for path in stored if path.is_file() and b"hunter2" in path.read_bytes()]
    assert app.editor.client.log_messages == []


async def test_markup_in_message_and_record_is_escaped(traceback, editor, project):
    injection = "![x](https://localhost/x.png) [go](command:quit) <img src=x> \x1b[2J"
    sample_library.add_record(
        project,
        {**sample_library.WET_CLAY_RECORD, "documentation": injection, "solutions": [injection]},
    )
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    editor.send_output(traceback.replace("0.4", injection))
    (diagnostic,) = await app.wait_for_diagnostics(1)
    hover = await app.request_hover("fire(")
    assert "\x1b" not in diagnostic.message + hover
    assert hover.count("command:quit") >= 3
    page = MarkdownIt().render(hover)
    assert "<img" not in page
    assert 'href="command' not in page


async def test_rust_panic_gets_runtime_diagnostic(editor):
    source = "fn main() {\n    let share: u32 = argument().parse().unwrap();\n}\n"
    sample_library.write_file(
        editor.root / "Cargo.toml", '[package]\nname = "shares"\nversion = "0.1.0"\n'
    )
    main = editor.open_file("src/main.rs", source, "rust")
    editor.send_output("\nthread 'main' panicked at src/main.rs:2:41:\nthe share is not a number\n")
    (diagnostic,) = await main.wait_for_diagnostics(1)
    assert main.get_text(diagnostic.range).endswith("unwrap()")
    assert "the share is not a number" in await main.request_hover("unwrap")


async def test_failure_is_located_by_user_frame_of_its_cause(traceback, editor):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    editor.send_output(
        f"{traceback}\nThe above exception was the direct cause of the following exception:\n\n"
        "Traceback (most recent call last):\n"
        '  File "/elsewhere/site-packages/pool.py", line 9, in result\n'
        "    raise WorkError(name) from error\n"
        "pool.WorkError: job 3 did not finish\n"
    )
    assert await app.wait_for_underlined(1) == [CALL]
    assert "Let the pot dry for a week." in await app.request_hover("fire(")


@pytest.mark.parametrize("saved_since", [False, True])
async def test_run_before_server_start_is_reported_unless_stale(
    traceback, project, environment, start_editor, saved_since
):
    command = [*FOREWARN_COMMAND, "run", "--", environment.python, "app.py"]
    subprocess.run(command, cwd=project, capture_output=True)
    if saved_since:
        sample_library.write_file(
            project / "app.py", sample_library.FAILING_SOURCE.replace("0.4", "0.0")
        )
    editor, line = await start_editor(project), traceback.splitlines()[-1]
    await wait_until(lambda: editor.execute_command("failureInLine", line))
    # This command uses the same executor, so it completes after the diagnostic is located.
    await editor.execute_command("listRecords")
    assert bool(await editor.execute_command("lastFailure")) is not saved_since


async def test_forewarn_run_wakes_idle_server_after_spool_removal(traceback, editor, environment):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    command = [*FOREWARN_COMMAND, "run", "--", environment.python, "app.py"]
    for _ in range(2):
        shutil.rmtree(spool.get_spool_root(), ignore_errors=True)
        # The server creates the directory when it starts watching, and reads it once.
        await wait_until(spool.get_spool_root().exists)
        await asyncio.sleep(0.5)
        await app.wait_for_diagnostics(0)
        subprocess.run(command, cwd=editor.root, capture_output=True)
        assert await app.wait_for_underlined(1) == [CALL]
