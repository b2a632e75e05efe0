from .errors import KinelexError as KinelexError
from .types import Clip as Clip

__version__: str
