from .results import ClipEvaluation as ClipEvaluation
from .results import Evaluation as Evaluation
from .results import RecordingEvaluation as RecordingEvaluation
from .running import compare as compare
from .running import evaluate as evaluate
from .sweeping import Sweep as Sweep
from .sweeping import sweep as sweep
