"""The entry point of a worker: executes each request in the workspace of its project."""

from __future__ import annotations

import os
import threading
from importlib import import_module

from forewarn.base.internal_errors import describe_internal_error, log_internal_error
from forewarn.base.runtime import allocate_permanently, configure_server_threads
from forewarn.base.types import CancellationCheck, Cancelled, ForewarnError
from forewarn.base.worker_process import RequestInbox, serve_requests
from forewarn.languages.registry import LANGUAGES
from forewarn.service.server_worker.memory import IdleCollector, measure_resident_bytes
from forewarn.service.server_worker.requests import Envelope, RequestContext, Response
from forewarn.service.workspace import Workspace


class RequestHandler:
    def __init__(self, check_cancelled: CancellationCheck) -> None:
        self._check_cancelled = check_cancelled
        self._workspaces: dict[int, Workspace] = {}
        self._open_paths: set[str] = set()

    def __call__(self, envelope: Envelope) -> Response:
        try:
            self._check_cancelled()
            self._release_closed(envelope)
            if (workspace := self._workspaces.get(envelope.project_id)) is None:
                workspace = self._workspaces[envelope.project_id] = Workspace(*envelope.config)
            context = RequestContext(workspace, envelope.open_texts, self._check_cancelled)
            response = Response("done", envelope.request.execute(context), 0)
        except Cancelled:
            response = Response("cancelled", None, 0)
        except ForewarnError as error:
            response = Response("rejected", str(error), 0)
        except MemoryError:
            # Only an exit returns the memory.
            raise
        except Exception as error:
            log_internal_error(error)
            response = Response("internal-error", describe_internal_error(error), 0)
        return response._replace(resident_bytes=measure_resident_bytes())

    def _release_closed(self, envelope: Envelope) -> None:
        """Drop the state of the projects and documents that the server no longer has open."""
        for project_id in self._workspaces.keys() - envelope.open_project_ids:
            self._workspaces.pop(project_id).close()
        for path in self._open_paths - envelope.open_texts.keys():
            for workspace in self._workspaces.values():
                workspace.forget_document(path)
        self._open_paths = set(envelope.open_texts)


def _import_likely_analyzer() -> None:
    """Import one analyzer while the server starts. Editors start a server in the project's root."""
    languages = list(LANGUAGES.values())
    with_manifest = (
        language for language in languages if any(map(os.path.exists, language.package_manifests))
    )
    with allocate_permanently():
        import_module(f"forewarn.languages.{next(with_manifest, languages[0]).name}.analyzer")


def main() -> None:
    _import_likely_analyzer()
    inbox = RequestInbox()
    handler, collector = (
        RequestHandler(inbox.check_cancelled),
        IdleCollector(inbox.wait_for_request),
    )
    # A new thread has a stack that fits the recursion limit, and the main thread may not.
    configure_server_threads()
    thread = threading.Thread(
        target=serve_requests, args=(handler, inbox, collector.collect_while_idle)
    )
    thread.start()
    thread.join()
