"""Every class that a file may name as, or inside, a feature stream."""

from kinelex.coding.gaussians import Mixture
from kinelex.encodings.base import Stream
from kinelex.encodings.fisher import FisherEncoding
from kinelex.encodings.means import MeanEncoding, NetworkEncoding
from kinelex.encodings.rooms import Room
from kinelex.encodings.shape import Scenery, ShapeEncoding
from kinelex.encodings.structure import Neighbourhood, PointLayer, StructureEncoding
from kinelex.encodings.words import WordEncoding
from kinelex.features.storage import EXTRACTORS

STREAM_CLASSES = (
    Stream,
    *EXTRACTORS,
    FisherEncoding,
    Mixture,
    WordEncoding,
    StructureEncoding,
    PointLayer,
    Neighbourhood,
    ShapeEncoding,
    Scenery,
    Room,
    MeanEncoding,
    NetworkEncoding,
)
