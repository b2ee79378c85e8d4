"""`forewarn serve`: the language server."""

from __future__ import annotations

import argparse
import os
from contextlib import suppress

from forewarn.base.runtime import allocate_permanently, configure_server_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Some clients pass it to every server.
    parser.add_argument("--stdio", action="store_true", help="the only transport, and the default")


def execute_command(args: argparse.Namespace) -> int:
    with allocate_permanently():
        from forewarn.service.server_worker.process import WorkerProcess

        # Started first, so that its imports run in parallel with those below. If that fails, the
        # first request tries again and reports the error.
        analysis_process = None
        with suppress(OSError):
            analysis_process = WorkerProcess()

        import asyncio

        from forewarn.lsp.server import run_server

    configure_server_threads()
    status = asyncio.new_event_loop().run_until_complete(run_server(analysis_process))
    # The reader thread is blocked on the client's pipe, so a normal exit could hang.
    os._exit(status)
