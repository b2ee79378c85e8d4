"""Changes to what a check read reach a client that neither watches files nor edits the buffer."""

import pytest

from tests.lsp import sample_library
from tests.lsp.editor import wait_until

HEAT_250_SOURCE = "import kiln\nkiln.Oven(250)\n"
STRICTER_LIBRARY = sample_library.SOURCE.replace("300", "200")
CONFIGURED_SOURCE = "import kiln\nfrom config import HEAT\nkiln.Oven(HEAT)\n"


@pytest.fixture
def private_environment(tmp_path):
    return sample_library.Environment.create(tmp_path / "app" / ".venv")


@pytest.mark.parametrize("is_editable", [False, True])
async def test_edit_to_library_reaches_idle_client(
    start_editor, private_environment, tmp_path, is_editable
):
    library = private_environment.site / "kiln"
    if is_editable:
        (tmp_path / "checkout").mkdir()
        library = library.rename(tmp_path / "checkout" / "kiln")
        sample_library.write_file(private_environment.site / "kiln.pth", f"{library.parent}\n")
    editor = await start_editor(tmp_path / "app")
    app = editor.open_file("app.py", HEAT_250_SOURCE)
    assert await app.wait_for_diagnostics() == []
    sample_library.write_file(library / "__init__.py", STRICTER_LIBRARY)
    (diagnostic,) = await app.wait_for_diagnostics(1)
    assert "at most 200 degrees" in diagnostic.message


async def test_edit_to_library_replaces_cached_hover(start_editor, private_environment, tmp_path):
    editor = await start_editor(tmp_path / "app")
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    await app.wait_for_diagnostics()
    assert "moisture > 0.1" in await app.request_hover("fire(")
    library = private_environment.site / "kiln" / "__init__.py"
    sample_library.write_file(library, sample_library.SOURCE.replace("0.1", "0.2"))

    async def has_new_guard():
        return "moisture > 0.2" in await app.request_hover("fire(")

    await wait_until(has_new_guard)


async def test_module_changed_on_disk_reaches_idle_client(editor, project):
    sample_library.write_file(project / "config.py", "HEAT = 200\n")
    app = editor.open_file("app.py", CONFIGURED_SOURCE)
    assert await app.wait_for_diagnostics() == []
    sample_library.write_file(project / "config.py", "HEAT = 900\n")
    assert await app.wait_for_underlined(1) == ["HEAT"]
    (project / "config.py").unlink()
    await app.wait_for_diagnostics(0)


async def test_change_on_disk_is_detected_after_worker_is_replaced(
    faulty_editor, project, worker_log
):
    sample_library.write_file(project / "config.py", "HEAT = 200\n")
    app = faulty_editor.open_file("app.py", CONFIGURED_SOURCE)
    await app.wait_for_diagnostics(0)
    await faulty_editor.open_file("other.py", "# check_document: segfault\n").wait_for_diagnostics()
    await wait_until(lambda: len(set(worker_log.list_pids("check_document", "app.py"))) == 2)
    sample_library.write_file(project / "config.py", "HEAT = 900\n")
    assert await app.wait_for_underlined(1) == ["HEAT"]


async def test_edit_rechecks_only_buffers_that_read_it(faulty_editor, project, worker_log):
    sources = {
        "config.py": "HEAT = 200\n",
        "other.py": HEAT_250_SOURCE,
        "app.py": CONFIGURED_SOURCE,
    }
    for name, source in sources.items():
        sample_library.write_file(project / name, source)
    config, _, app = (faulty_editor.open_file(name, source) for name, source in sources.items())
    await app.wait_for_diagnostics(0)

    async def count_other_checks(heat, diagnostic_count):
        config.set_text(f"HEAT = {heat}\n")
        await app.wait_for_diagnostics(diagnostic_count)
        return len(worker_log.list_pids("check_document", "other.py"))

    # The first poll also sees the effects of opening the files.
    await count_other_checks(900, 1)
    before = await count_other_checks(100, 0)
    await count_other_checks(800, 1)
    assert await count_other_checks(150, 0) == before
