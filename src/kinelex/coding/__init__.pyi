from .codebook import CompactCodebook as CompactCodebook
from .codebook import kmeans_words as kmeans_words
from .fisher import FisherEncoder as FisherEncoder
from .lasso import sparse_encode as sparse_encode
from .psd import PredictiveSparseCoder as PredictiveSparseCoder
from .words import WEIGHTINGS as WEIGHTINGS
