"""What differs between the releases of PyAV. Apple Silicon before macOS 14 has wheels of old ones only."""

from typing import Any

import av

_RELEASE = int(av.__version__.split(".")[0])

# Before 17, converting a frame always took one thread, and had no such argument.
ONE_THREAD: dict[str, Any] = {"threads": 1} if _RELEASE >= 17 else {}
# Up to 18, a file whose title is not UTF-8 is refused unless told otherwise. Later releases have no such argument.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if _RELEASE <= 18 else {}
# Before 18, any option for the probing corrupts memory when a stream turns up during it.
PROBES_WITH_OPTIONS = _RELEASE >= 18
# Before 18, a file that holds a DASH playlist can make FFmpeg open the addresses in it, whatever protocols are allowed.
SAFE_FORMATS = {} if _RELEASE >= 18 else {"format_whitelist": ",".join(av.formats_available - {"dash"})}
