"""Downloads files from a static host, with limits on time, size and attempts."""

from __future__ import annotations

import gzip
import http.client
import io
import ssl
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from urllib3 import BaseHTTPResponse, PoolManager, ProxyManager, Retry, exceptions, make_headers

from forewarn import __version__
from forewarn.base.filesystem import MB
from forewarn.base.types import ForewarnError

MAX_BYTES = 64 * MB
MAX_ATTEMPTS = 4
INITIAL_DELAY_SECONDS = 0.5
MAX_DELAY_SECONDS = 60
# The deadline of one file, in multiples of the timeout, so that a slow transfer also ends.
_TIMEOUTS_PER_FILE = 10
_MAX_REDIRECTS = 10
_RETRIED_STATUSES = (408, 429, 500, 502, 503, 504)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class HostUnavailableError(ForewarnError):
    """The host failed every attempt."""


class RateLimitError(HostUnavailableError):
    """The host keeps answering 429, or requests a delay over `MAX_DELAY_SECONDS`."""


@dataclass(frozen=True, slots=True)
class Download:
    body: bytes
    # The conditional request headers for the next download of this file.
    conditional_headers: dict[str, str]


class Host:
    """An HTTP client that honours the proxy variables, and never displays the URL's credentials."""

    def __init__(self, url: str, timeout: float, notify: Callable[[str], None]) -> None:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise ForewarnError(
                "the host's address must be a URL that starts with https:// or http://"
            )
        base_path = parts.path.removesuffix("/data/manifest.json").rstrip("/")
        self.url = (
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{quote(base_path, safe='/%')}"
        )
        self._login_headers = make_headers(
            basic_auth=_get_login(parts), basic_auth_encoding="utf-8"
        )
        self._timeout = timeout
        self._notify = notify
        self._pools_by_proxy: dict[str | None, PoolManager] = {}

    def download_file(self, path: str, conditions: Mapping[str, str]) -> Download | None:
        """Download `path`, or return None if it is unchanged according to `conditions`."""
        url = self.url + path
        # urllib3 would not apply this policy to a failure in the body, so the loop is here.
        retry = Retry(
            total=MAX_ATTEMPTS - 1,
            status_forcelist=_RETRIED_STATUSES,
            backoff_factor=INITIAL_DELAY_SECONDS,
            retry_after_max=sys.maxsize,
        )
        while True:
            status, requested_delay = None, 0.0
            try:
                with self._open_response(url, conditions) as response:
                    if 200 <= response.status < 300:
                        return self._read_download(url, response)
                    if response.status == 304 and conditions:
                        return None
                    status = response.status
                    cause = f"the host answered {status} {response.reason}"
                    if status not in retry.status_forcelist:
                        raise ForewarnError(f"{url}: {cause}")
                    requested_delay = _parse_retry_after(retry, response)
            except (ValueError, http.client.InvalidURL, gzip.BadGzipFile, zlib.error) as error:
                raise ForewarnError(f"{url}: {error}") from None
            except (exceptions.HTTPError, OSError, EOFError) as error:
                cause = _describe_transient_error(url, error)
            if requested_delay > MAX_DELAY_SECONDS:
                raise RateLimitError(
                    f"{url}: {cause}, and asks for a pause of {requested_delay:.0f} seconds"
                )
            try:
                retry = retry.increment("GET", url)
            except exceptions.MaxRetryError:
                failure = RateLimitError if status == 429 else HostUnavailableError
                raise failure(f"{url}: {cause} ({MAX_ATTEMPTS} attempts)") from None
            delay = max(INITIAL_DELAY_SECONDS, retry.get_backoff_time(), requested_delay)
            if status == 429:
                self._notify(f"The host is busy; trying again in {delay:g} s.")
            time.sleep(delay)

    @contextmanager
    def _open_response(self, url: str, conditions: Mapping[str, str]) -> Iterator[BaseHTTPResponse]:
        """Request `url`, follow its redirects, and yield the response with its body unread.

        urllib3's own redirects would read bodies of any length and leave https for http.
        """
        headers = make_headers(user_agent=f"forewarn/{__version__}", accept_encoding="gzip")
        for redirect_count in range(_MAX_REDIRECTS + 1):
            response = self._get_pool(url).request(
                "GET",
                url,
                headers={
                    **headers,
                    **conditions,
                    **({} if redirect_count else self._login_headers),
                },
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            try:
                location = response.get_redirect_location()
                if not location or redirect_count == _MAX_REDIRECTS:
                    yield response
                    return
            finally:
                response.close()
                response.release_conn()
            target_url = urljoin(url, location)
            if urlsplit(target_url).scheme not in ("https", urlsplit(url).scheme):
                raise ForewarnError(
                    f"{url}: refusing a redirect to {target_url}, as it is not https"
                )
            url = target_url

    def _get_pool(self, url: str) -> PoolManager:
        """Return the connection pool for `url`, through the proxy that the system configures."""
        parts = urlsplit(url)
        proxy_url = getproxies().get(parts.scheme)
        if proxy_url and proxy_bypass(parts.netloc):
            proxy_url = None
        if proxy_url not in self._pools_by_proxy:
            pool = _create_proxy_pool(proxy_url) if proxy_url else PoolManager()
            self._pools_by_proxy[proxy_url] = pool
        return self._pools_by_proxy[proxy_url]

    def _read_download(self, url: str, response: BaseHTTPResponse) -> Download:
        """Read the body within `MAX_BYTES` and the deadline of one file."""
        _check_size(url, response.length_remaining or 0)
        deadline = time.monotonic() + self._timeout * _TIMEOUTS_PER_FILE
        buffer = io.BytesIO()
        # Decoded afterwards: a decoding read blocks past the deadline on input with no output.
        while chunk := response.read1(MB, decode_content=False):
            buffer.write(chunk)
            _check_size(url, buffer.tell())
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        body = buffer.getvalue()
        if response.headers.get("Content-Encoding", "").lower() == "gzip":
            with gzip.open(io.BytesIO(body)) as stream:
                body = stream.read(MAX_BYTES + 1)
            _check_size(url, len(body))
        conditions = {
            condition: value
            for validator, condition in _VALIDATORS.items()
            if (value := response.headers.get(validator)) and value.isprintable()
        }
        return Download(body, conditions)


def _create_proxy_pool(proxy_url: str) -> ProxyManager:
    parts = urlsplit(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
    headers = make_headers(proxy_basic_auth=_get_login(parts), proxy_basic_auth_encoding="utf-8")
    # Without the login, as error messages may quote the address.
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return ProxyManager(address, proxy_headers=headers)


def _get_login(parts: SplitResult) -> str | None:
    """Return the `user:password` of a URL, percent-decoded, or None if it has no user."""
    return unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None


def _check_size(url: str, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise ForewarnError(f"{url}: over the limit of {MAX_BYTES // MB} MB")


def _parse_retry_after(retry: Retry, response: BaseHTTPResponse) -> float:
    """Return the seconds that the `Retry-After` header requests; 0 if it is absent or invalid."""
    try:
        return retry.get_retry_after(response) or 0
    except (exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def _describe_transient_error(url: str, error: BaseException) -> str:
    """Describe the error that urllib3 wrapped. Raise `HostUnavailableError` if it is permanent."""
    while isinstance(error, exceptions.HTTPError) and (
        cause := error.__cause__ or error.__context__
    ):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        raise HostUnavailableError(f"{url}: {error}") from None
    if isinstance(error, http.client.IncompleteRead | EOFError):
        return "the reply was cut short"
    return str(error) or type(error).__name__
