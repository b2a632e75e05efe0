"""HTTPS through Python, as files for FFmpeg.

FFmpeg's own looks for certificates where its wheel was built, and takes no others for a playlist's segments.
"""

import io
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit, urlunsplit

from kinelex.errors import SettingError, VideoError

ADVICE = "to trust a camera's own certificate, give its file with --certificate (certificate=)"
_WRONG_NAME = (62, 64)  # OpenSSL's codes for a host name and an address that the certificate does not have
_CERTIFICATE = re.compile("-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", re.DOTALL)


class FetchError(VideoError):
    """Its text is only the cause, and never holds the URL."""


def read_certificates(path: Path) -> list[bytes]:
    """Those in a PEM or DER file, each as DER."""
    try:
        content = path.read_bytes()
        certificates = list(map(ssl.PEM_cert_to_DER_cert, _CERTIFICATE.findall(content.decode("latin-1")))) or [content]
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=b"".join(certificates))
    except (ssl.SSLError, ValueError) as error:
        raise SettingError(f"{path} holds no certificate; save the camera's as PEM or DER") from error
    except OSError as error:
        raise SettingError(f"cannot read the certificate {path}: {error.strerror}") from error
    return certificates


@contextmanager
def _fetching() -> Iterator[None]:
    try:
        yield
    except HTTPError as error:
        error.close()
        raise FetchError(f"the server answered {error.code}") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise FetchError(f"its certificate is not trusted: {cause.verify_message.rstrip('.')}; {ADVICE}") from None
        words = (cause.strerror or str(cause)) if isinstance(cause, OSError) else "it broke off, or is not HTTPS"
        raise FetchError(words) from None


class Site:
    """The server of a URL. It is trusted by the system's certificates, or only by those in the file `certificate`."""

    def __init__(self, url: str, certificate: Path | None, timeout: float) -> None:
        self._timeout = timeout
        self._trusted = read_certificates(certificate) if certificate else []
        self._context = ssl.create_default_context(cadata=b"".join(self._trusted) or None)
        if self._trusted:  # a camera's own certificate needs no issuer, and rarely keeps every rule
            self._context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        with _fetching():
            parts = urlsplit(url)
        place = parts.netloc.rpartition("@")[2]
        self.url = urlunsplit(parts._replace(netloc=place))
        passwords = request.HTTPPasswordMgrWithDefaultRealm()
        if parts.username is not None:
            passwords.add_password(None, f"https://{place}", unquote(parts.username), unquote(parts.password or ""))
        self._opener = request.OpenerDirector()  # with no handler for files or plain HTTP, whatever a playlist names
        for handler in (
            request.ProxyHandler(),
            request.HTTPSHandler(context=self._context),
            request.HTTPCookieProcessor(),
            request.HTTPDigestAuthHandler(passwords),
            request.HTTPBasicAuthHandler(passwords),
            request.HTTPRedirectHandler(),
            request.HTTPErrorProcessor(),
            request.HTTPDefaultErrorHandler(),
            request.UnknownHandler(),
        ):
            self._opener.add_handler(handler)

    def open(self, url: str, _flags: int = 0, options: Mapping[str, str] | None = None) -> "Download":
        """As PyAV's `io_open`. A playlist may name a range of bytes."""
        if not url.lower().startswith("https://"):
            raise FetchError("the playlist names video that is encrypted with a key, or not served over HTTPS")
        options = options or {}
        part = f"{options.get('offset', 0)}-{int(options['end_offset']) - 1}" if "end_offset" in options else None
        return Download(self, url, part)

    def get(self, url: str, part: str | None) -> HTTPResponse:
        headers = {"User-Agent": "kinelex"} | ({"Range": f"bytes={part}"} if part else {})
        with _fetching():
            try:
                response: HTTPResponse = self._opener.open(request.Request(url, None, headers), None, self._timeout)
            except URLError as error:
                if getattr(error.reason, "verify_code", None) not in _WRONG_NAME or not self._shows_trusted(url):
                    raise
                self._context.check_hostname = False
                return self.get(url, part)
        if part and response.status != HTTPStatus.PARTIAL_CONTENT:
            raise FetchError("the server does not send parts of a file")
        return response

    def _shows_trusted(self, url: str) -> bool:
        """Whether the server shows the very certificate that the user gave. Cameras' own seldom hold their address."""
        if not self._trusted:
            return False
        parts = urlsplit(url)
        shown = ssl.get_server_certificate((parts.hostname or "", parts.port or 443), timeout=self._timeout)
        return [ssl.PEM_cert_to_DER_cert(shown)] == self._trusted[:1]


class Download(io.RawIOBase):
    """The body behind a URL. `length` is None for a stream."""

    def __init__(self, site: Site, url: str, part: str | None) -> None:
        self._site, self._position = site, 0
        self._response: HTTPResponse | None = None
        self._response = response = site.get(url, part)
        self.name, self.length = response.url, response.length
        self._takes_ranges = not part and response.headers.get("Accept-Ranges") == "bytes"

    def is_playlist(self) -> bool:
        with _fetching():
            return self._response is not None and self._response.peek(7).startswith(b"#EXTM3U")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self.length and self._takes_ranges)

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.length or 0)[whence]
        if position != self._position:
            self._hang_up()
            self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        if self.length is not None and self._position >= self.length:
            return b""
        self._response = self._response or self._site.get(self.name, f"{self._position}-")
        with _fetching():
            data = self._response.read1(size)
        if self.length and not data:
            raise FetchError("the connection closed early")
        self._position += len(data)
        return data

    def close(self) -> None:
        self._hang_up()
        super().close()

    def _hang_up(self) -> None:
        if self._response:
            self._response.close()
        self._response = None
