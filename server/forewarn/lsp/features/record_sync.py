"""Runs `forewarn records sync` after user confirmation. The server itself uses no network."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress

from lsprotocol import types

from forewarn.base.types import CancellationCheck, ForewarnError
from forewarn.lsp.state.session import Session
from forewarn.lsp.transport.connection import sanitize_popup_text
from forewarn.service.project_registry import OpenProject

_CONFIRM_TITLE = "Sync"
_MAX_OUTPUT_LINES = 4


async def sync_records(session: Session, project: OpenProject, url: str | None) -> bool:
    """Ask for confirmation, then sync the records of `project`. Return whether it was confirmed."""
    # The URL may contain a password.
    host = url.rpartition("@")[2] if url else "ErrLookup"
    request = types.ShowMessageRequestParams(
        types.MessageType.Info,
        sanitize_popup_text(
            f"Fetch records from {host}? It will see the names of your dependencies."
        ),
        [types.MessageActionItem(_CONFIRM_TITLE), types.MessageActionItem("Cancel")],
    )
    response = await session.connection.request_client(types.WINDOW_SHOW_MESSAGE_REQUEST, request)
    if response is None or response.title != _CONFIRM_TITLE:
        return False
    try:
        outcome = await session.executors.index.submit_job(
            lambda check_cancelled: _run_sync_process(project, url, check_cancelled)
        )
    finally:
        session.projects.schedule_refresh(immediately=True)
    session.connection.show_message(f"Records are in sync. {outcome}")
    return True


def _run_sync_process(
    project: OpenProject, url: str | None, check_cancelled: CancellationCheck
) -> str:
    options = {"--python": project.settings.python, "--url": url}
    # -P keeps the project directory off `sys.path`.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "forewarn", "records", "sync"]
    with subprocess.Popen(
        command + [f"{name}={value}" for name, value in options.items() if value],
        cwd=project.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        try:
            stdout, stderr = _wait_for_output(process, check_cancelled)
        finally:
            process.kill()
    if process.returncode:
        raise ForewarnError(" ".join(stderr.splitlines()[-_MAX_OUTPUT_LINES:]))
    lines = stdout.splitlines() or stderr.splitlines()[-1:]
    return "; ".join(lines[:_MAX_OUTPUT_LINES]) + ("; …" if lines[_MAX_OUTPUT_LINES:] else "")


def _wait_for_output(
    process: subprocess.Popen[str], check_cancelled: CancellationCheck
) -> tuple[str, str]:
    while True:
        check_cancelled()
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=0.1)
