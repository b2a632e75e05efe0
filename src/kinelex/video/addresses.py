"""How live sources are named, and keeping their passwords to ourselves."""

import re
from urllib.parse import quote

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_HOST = re.compile(r"(?:\[[^]]*\]|[^:@/?#]*)(?::[0-9]+)?(?:[/?#]|$)")
_LOGIN = r"(?:://|^(?!.*://)(?=[^\s/]*:[^\\/]))(.*)@"  # a user and password, also where the scheme was forgotten
_QUERY_VALUE = r"[?&;][^=&;\s]*=([^&\s]*)"
_NAMED_PASSWORD = r"(?:pass(?:word|wd)?|pwd)=([^&\s]*)"  # some cameras take it in the path


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def is_live(source: str) -> bool:
    return source == "-" or source.startswith(("camera:", "/dev/video")) or is_url(source)


def escaped(url: str) -> str:
    """The URL as FFmpeg needs it. It would take a password's `/`, `?` or `#` for the end of a host's name."""
    scheme, separator, rest = url.partition("://")
    login, at, place = ("", "", rest) if _HOST.match(rest) else rest.rpartition("@")
    login = quote(re.sub("%(?![0-9a-fA-F]{2})", "%25", login), safe=":%", errors="surrogateescape")
    return scheme.lower() + separator + login + at + quote(place, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")


def redacted(text: str) -> str:
    """The text with the user, password and query values of any URL in it hidden."""
    patterns = [_LOGIN, _NAMED_PASSWORD]
    if "://" in text:
        patterns.append(_QUERY_VALUE)
    # All patterns look at the original: a password may hold what ends another pattern's match.
    spans = sorted(found.span(1) for pattern in patterns for found in re.finditer(pattern, text, re.I | re.S))
    shown, at = "", 0
    for start, end in spans:
        if start > at or not shown:
            shown += text[at:start] + "***"
        at = max(at, end)
    return shown + text[at:]
