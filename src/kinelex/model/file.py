"""The model file."""

from dataclasses import replace

from kinelex._utils.archive import ArchiveError, FileKind
from kinelex.classify.familiarity import Familiarity
from kinelex.classify.scorers import KernelScorer, LinearScorer
from kinelex.encodings.grid import Grid, Scale
from kinelex.encodings.stored import STREAM_CLASSES
from kinelex.errors import ModelError
from kinelex.model.footage import Footage
from kinelex.model.format1 import model_from_format_1
from kinelex.model.model import Model
from kinelex.model.summary import Estimate, Summary
from kinelex.timeline.heads import Durations, Gate, Head, Segmenter
from kinelex.types import PathLike

_CLASSES = (
    *(Model, Summary, Estimate, Footage, Grid, Scale, *STREAM_CLASSES),
    *(LinearScorer, KernelScorer, Familiarity, Segmenter, Head, Durations, Gate),
)
MODEL_FILE = FileKind("model", 2, _CLASSES, {1: model_from_format_1}, most_bytes=2**30)


def save_model(path: PathLike, model: Model) -> None:
    """An earlier file stays whole until the new one is."""
    MODEL_FILE.write(path, model)


def load_model(path: PathLike, pretrained: bool | PathLike | None = None) -> Model:
    """Read a model file of any format. It runs no code, and is checked before anything uses it.

    If it needs a network, that is opened now, so that no job fails halfway. `pretrained` says where to find it.
    """
    model = read_model(path)[0]
    if model.network is None:
        return model
    if not pretrained:
        model.network.open()
        return model
    *others, last = model.streams
    return replace(model, streams=(*others, replace(last, extractor=model.network.found_at(pretrained))))


def read_model(path: PathLike) -> tuple[Model, int]:
    """The model, and the format of its file."""
    try:
        model, file_format = MODEL_FILE.read(path)
        if not isinstance(model, Model):
            raise ArchiveError("it holds something else")
    except ArchiveError as error:
        raise ModelError(f"cannot load the model {path}: {error}") from error
    return model, file_format
