"""The analysis worker: scheduling, crashes and memory, and what is answered without it."""

import asyncio
import sys
from contextlib import suppress

import psutil
import pytest
from lsprotocol import types

from tests.lsp import sample_library
from tests.lsp.editor import wait_until

OVEN_SOURCE = "import kiln\nkiln.Oven(450)\n"
FAST_POLLING = """
from forewarn.lsp.features import staleness
staleness._CHANGE_DELAY = staleness._ACTIVITY_DELAY = 0.05
staleness._MIN_IDLE_INTERVAL = staleness._MAX_IDLE_INTERVAL = 0.1
"""


async def wait_for_message(editor, text):
    await wait_until(lambda: any(text in shown.message for shown in editor.client.messages))


async def test_internal_error_fails_one_request(faulty_editor):
    source = sample_library.FAILING_SOURCE + "# analyze_call_at: raise\n"
    app = faulty_editor.open_file("app.py", source)
    await app.wait_for_diagnostics()
    assert await app.request_hover("fire(") == ""
    await wait_for_message(faulty_editor, "a bug in forewarn: internal KeyError")
    faulty_editor.expected_error_count = 1
    app.replace_text("raise", "")
    assert "too wet" in await app.request_hover("fire(")


@pytest.mark.parametrize("fault", ["segfault", "exhaust"])
async def test_crash_in_check_fails_only_that_check(start_faulty_editor, worker_log, fault):
    editor = await start_faulty_editor(FAST_POLLING)
    crashing = editor.open_file("crashing.py", f"{OVEN_SOURCE}# check_document: {fault}\n")
    app = editor.open_file("app.py", OVEN_SOURCE)
    assert await app.wait_for_underlined() == ["450"]
    assert await crashing.wait_for_diagnostics() == []
    await wait_for_message(editor, "crashing.py: a bug in forewarn: the analysis process crashed")
    assert len(worker_log.list_pids("check_document", "crashing.py")) == 1
    crashing.replace_text(fault, "")
    assert await crashing.wait_for_underlined() == ["450"]


async def test_crash_in_hover_keeps_finding(faulty_editor):
    app = faulty_editor.open_file("app.py", OVEN_SOURCE + "# analyze_call_at: segfault\n")
    await app.wait_for_diagnostics(1)
    assert "Will raise" in await app.request_hover("Oven")
    await wait_for_message(faulty_editor, "the analysis process crashed")


async def test_killed_worker_is_replaced(faulty_editor, worker_log):
    app = faulty_editor.open_file("app.py", OVEN_SOURCE + "# check_document: block\n")
    (pid,) = await wait_until(lambda: worker_log.list_pids("check_document", "app.py"))
    psutil.Process(pid).kill()
    await wait_for_message(faulty_editor, "the analysis process crashed")
    app.replace_text("block", "")
    assert await app.wait_for_underlined() == ["450"]


async def test_worker_that_crashes_when_idle_is_not_restarted_forever(start_faulty_editor):
    delay = "from forewarn.lsp.transport import worker_client as m; m._RESTART_DELAY_SECONDS = 0.1"
    editor = await start_faulty_editor(FAST_POLLING + delay)
    app = editor.open_file("app.py", OVEN_SOURCE)
    await app.wait_for_diagnostics(1)

    async def is_worker_absent():
        workers = editor.process.children()
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        await asyncio.sleep(1)
        return not workers and not editor.process.children()

    await wait_until(is_worker_absent)
    app.replace_text("450", "460")
    assert await app.wait_for_underlined() == ["460"]


async def test_worker_exits_when_server_is_killed(faulty_editor, worker_log):
    faulty_editor.open_file("app.py", "# check_document: block\n")
    (pid,) = await wait_until(lambda: worker_log.list_pids("check_document", "app.py"))
    worker = psutil.Process(pid)
    await faulty_editor.kill_server()

    def has_exited():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await wait_until(has_exited)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, memory is estimated from objects")
async def test_idle_worker_over_memory_limit_is_restarted(start_faulty_editor, worker_log):
    limit = "from forewarn.lsp.state import worker_memory; worker_memory.MEMORY_LIMIT_BYTES = 10**8"
    editor = await start_faulty_editor(FAST_POLLING + limit)
    app = editor.open_file("app.py", OVEN_SOURCE)
    large = editor.open_file("large.py", "# check_document: allocate\n" * 10)
    await large.wait_for_diagnostics()
    large.close()
    await wait_until(lambda: len(set(worker_log.list_pids("check_document", "app.py"))) > 1)
    first_pid = worker_log.list_pids("check_document", "app.py")[0]
    await wait_until(lambda: not psutil.pid_exists(first_pid))
    assert await app.wait_for_underlined() == ["450"]
    assert editor.client.messages == []


async def test_server_process_imports_no_interpreter(start_faulty_editor, environment):
    list_modules = """
from forewarn.lsp.features.commands import CommandHandler
async def list_modules(self):
    return list(sys.modules)
CommandHandler._get_status = list_modules
"""
    editor = await start_faulty_editor(list_modules)
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE + "kiln.Oven(mode='gril')\n")
    traceback = environment.capture_traceback(editor.root / "app.py")
    editor.send_output(traceback)
    await app.wait_for_diagnostics(2)
    await app.find_action("gril", "grill")
    assert "too wet" in await editor.execute_command("explain", traceback)
    modules = await editor.execute_command("status")
    assert "forewarn.lsp.server" in modules
    assert [name for name in modules if ".interpreter" in name] == []


async def test_diagnostic_hover_does_not_wait_for_slow_call_report(faulty_editor):
    app = faulty_editor.open_file("app.py", OVEN_SOURCE + "# analyze_call_at: block\n")
    await app.wait_for_diagnostics(1)
    assert "Will raise" in await app.request_hover("Oven")


async def test_hover_preempts_check_and_stale_check_is_cancelled(faulty_editor, worker_log):
    source = sample_library.FAILING_SOURCE + "kiln.Oven(450)  # check_document: loop\n"
    app = faulty_editor.open_file("app.py", source)
    pending_pull = faulty_editor.client.protocol.send_request_async(
        types.TEXT_DOCUMENT_DIAGNOSTIC, types.DocumentDiagnosticParams(app.id), msg_id="pull"
    )
    await wait_until(lambda: worker_log.list_pids("check_document", "app.py"))
    assert "too wet" in await app.request_hover("fire(")
    await wait_until(lambda: worker_log.list_pids("check_document", "app.py")[1:])
    faulty_editor.client.cancel_request(types.CancelParams("pull"))
    with pytest.raises(Exception, match="cancel"):
        await pending_pull
    assert faulty_editor.published == []
    app.replace_text("loop", "")
    assert await app.wait_for_underlined(1) == ["450"]


async def test_edit_preempts_check_of_another_file(faulty_editor, worker_log):
    app = faulty_editor.open_file("app.py", OVEN_SOURCE)
    await app.wait_for_diagnostics(1)
    faulty_editor.open_file("slow.py", "# check_document: loop\n")
    await wait_until(lambda: worker_log.list_pids("check_document", "slow.py"))
    app.replace_text("450", "460")
    assert await app.wait_for_underlined() == ["460"]


async def test_hover_on_unedited_call_needs_no_worker(faulty_editor):
    source = "import kiln\nheat = 450\nkiln.Oven(heat)\ndef bake(x):\n    kiln.fire(x)\n"
    app = faulty_editor.open_file("app.py", source)
    await app.wait_for_diagnostics(1)
    hover = await app.request_hover("fire(")
    assert "too wet" in hover
    app.replace_text("import kiln\n", "import kiln\n# check_document: block\n")
    assert await app.request_hover("ire(") == hover
    assert "Will raise" in await app.request_hover("Oven")


async def test_hover_omits_finding_whose_cause_was_edited(faulty_editor):
    app = faulty_editor.open_file("app.py", "import kiln\nheat = 450\nkiln.Oven(heat)\n")
    await app.wait_for_diagnostics(1)
    app.replace_text("450", "250  # check_document: loop")
    assert "Will raise" not in await app.request_hover("Oven")


@pytest.mark.parametrize(("old", "new"), [("fire", "Oven"), ("x,", "0.05,")])
async def test_hover_on_edited_call_is_computed_again(faulty_editor, old, new):
    source = "import kiln\ndef bake(x):\n    kiln.fire(\n        x,\n    )\n"
    app = faulty_editor.open_file("app.py", source)
    await app.wait_for_diagnostics()
    assert "too wet" in await app.request_hover("fire")
    app.replace_text("    )\n", "    )\n# check_document: loop\n")
    assert "too wet" in await app.request_hover("fire")
    app.replace_text(old, new)
    assert "too wet" not in await app.request_hover("Oven" if new == "Oven" else "fire")


async def test_fixes_are_verified_once_and_only_on_request(faulty_editor, worker_log):
    app = faulty_editor.open_file("app.py", "import kiln\nkiln.Oven(mode='gril')\n")
    await app.wait_for_diagnostics(1)
    assert worker_log.list_pids("verify_fixes", "app.py") == []

    async def shows_fix():
        return "**Fix:**" in await app.request_hover("Oven")

    await wait_until(shows_fix)
    await app.find_action("gril", "grill")
    assert len(worker_log.list_pids("verify_fixes", "app.py")) == 1


async def test_unverified_fix_is_not_shown(faulty_editor):
    app = faulty_editor.open_file(
        "app.py", "import kiln\nkiln.Oven(mode='gril')\n# verify_fixes: raise\n"
    )
    actions = await app.request_actions("gril")
    assert [action.title for action in actions if action.edit] == ["Ignore this line"]
    hover = await app.request_hover("Oven")
    assert "Will raise" in hover
    assert "Fix" not in hover
    faulty_editor.expected_error_count = 1


async def test_each_edit_is_published_once(editor):
    app = editor.open_file("app.py", OVEN_SOURCE)
    for heat in (450, 451, 452):
        await app.wait_for_diagnostics(1)
        app.replace_text(str(heat), str(heat + 1))
    await app.wait_for_diagnostics(1)
    assert [params.version for params in editor.published] == [1, 2, 3, 4]
