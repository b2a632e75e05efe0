"""Every error that a user's input can cause. Each message names the cause and, where it can, the fix."""


class KinelexError(Exception):
    """The root of all errors that kinelex raises on purpose."""


class SettingError(KinelexError, ValueError):
    """A setting or argument is out of range, or does not fit the others."""


class DataError(KinelexError, ValueError):
    """A table, annotation file, feature file or data set cannot be used."""


class ModelError(KinelexError):
    """A model file is damaged, too large or too new."""


class NetworkError(KinelexError):
    """A pretrained network cannot be found, downloaded or loaded, or is not the one that a model was trained with."""


class OutputError(KinelexError):
    """A result cannot be written."""


class ClusterError(KinelexError):
    """The Dask cluster cannot be reached or cannot do the work."""


class VideoError(KinelexError):
    """A video cannot be read."""


class DamagedVideoError(VideoError):
    """A video breaks off. Its first `seconds` were read; from `detect`, `events` are those found in them."""

    def __init__(self, message: str, seconds: float = 0.0, events: tuple[object, ...] = ()) -> None:
        super().__init__(message)
        self.seconds, self.events = seconds, events
