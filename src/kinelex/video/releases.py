"""What PyAV 15 needs otherwise. It is the last release with wheels for macOS 13 on Apple Silicon."""

from typing import Any

import av

_IS_15 = av.__version__.startswith("15.")

# It always converts a frame on one thread, and has no such argument.
ONE_THREAD: dict[str, Any] = {} if _IS_15 else {"threads": 1}
# It refuses a file whose title is not UTF-8, unless told otherwise.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if _IS_15 else {}
# Any option for its probing corrupts memory when a stream turns up during it.
PROBES_WITH_OPTIONS = not _IS_15
# A file that holds a DASH playlist can make its FFmpeg open the addresses in it, whatever protocols are allowed.
SAFE_FORMATS = {"format_whitelist": ",".join(av.formats_available - {"dash"})} if _IS_15 else {}
# Its RTSP hands no options on to TLS, so it would trust any certificate.
VERIFIES_RTSPS = not _IS_15
# From one YUV format to another, it ignores that their colour matrices differ.
CONVERTS_MATRICES = not _IS_15
