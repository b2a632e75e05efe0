from . import classify as classify
from . import coding as coding
from . import datasets as datasets
from . import report as report
from .datasets import Dataset as Dataset
from .datasets import load_dataset as load_dataset
from .errors import KinelexError as KinelexError
from .evaluation import compare as compare
from .evaluation import evaluate as evaluate
from .evaluation import sweep as sweep
from .features import Dense as Dense
from .features import Features as Features
from .features import Stip as Stip
from .features import extract as extract
from .features import load_features as load_features
from .features import save_features as save_features
from .inspection import info as info
from .methods import Codebook as Codebook
from .methods import Motion as Motion
from .methods import Structure as Structure
from .recognizer import Recognizer as Recognizer
from .types import Clip as Clip
from .types import Event as Event
from .types import Timeline as Timeline

__version__: str
