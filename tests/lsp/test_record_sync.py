"""Syncing records from the editor, against a host on loopback."""

import pytest

from tests.lsp import sample_library
from tests.lsp.editor import wait_until


async def test_sync_requires_confirmation_and_updates_hovers(editor, host):
    app = editor.open_file("app.py", sample_library.FAILING_SOURCE)
    assert "dry for a week" not in await app.request_hover("fire(")
    assert await editor.execute_command("syncRecords", app.uri, host.url) is False
    assert "will see the names of your dependencies" in editor.prompts[0]
    assert host.requested_paths == []

    editor.prompt_response = "Sync"
    assert await editor.execute_command("syncRecords", app.uri, host.url) is True
    assert "pottery/kiln: 1 record, updated" in editor.client.messages[-1].message

    async def is_advice_shown():
        return "dry for a week" in await app.request_hover("fire(")

    await wait_until(is_advice_shown)
    with pytest.raises(Exception, match="404"):
        await editor.execute_command("syncRecords", app.uri, f"{host.url}/elsewhere")
