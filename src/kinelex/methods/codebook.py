"""Wei, Zhang, Kong, Hu and Ling, "Compact visual codebook for action recognition" (ICIP 2010)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kinelex import classify, coding
from kinelex._utils.settings import setting
from kinelex._utils.validation import require_choice, require_number
from kinelex.classify.channels import KERNELS, Channel
from kinelex.coding.words import WEIGHTINGS
from kinelex.encodings.words import WordEncoding
from kinelex.features.base import Extractor
from kinelex.features.points import join
from kinelex.methods.base import Method, Sample, Sampling

if TYPE_CHECKING:
    from kinelex.classify.examples import Fit, Labelled

_TABLES = ("balanced", "raw")
_CLASSIFIERS = ("vote", "svm")


@dataclass
class Codebook(Method):
    """K-means words, compacted by sparse coding, that vote for actions."""

    name = "codebook"
    sampling = Sampling(100_000)
    classifier_settings = ("table", "classifier", "kernel")

    words: int = setting(1000, "K-means centres before the cut")
    keep: float = setting(0.7, "the paper's α: the share of the words' weight to keep; 1 keeps every word")
    weighting: str = setting("src-l0", "how words are weighed: the paper's Algorithms 1 to 6", choices=WEIGHTINGS)
    alpha: float = setting(0.1, "the lasso's penalty, half the paper's λ")
    table: str = setting("balanced", "classes weigh equally in the votes, or by their raw counts", choices=_TABLES)
    classifier: str = setting("vote", "svm is the usual bag-of-words baseline", choices=_CLASSIFIERS)
    kernel: str = setting("chi2", "the SVM's kernel", choices=KERNELS)

    def check(self, extractor: Extractor) -> None:
        require_number("words", self.words, 1, 10_000, whole=True)
        require_number("keep", self.keep, 1e-6, 1)
        require_number("alpha", self.alpha, 1e-6, 1)
        require_choice("weighting", self.weighting, WEIGHTINGS)
        require_choice("table", self.table, _TABLES)
        require_choice("classifier", self.classifier, _CLASSIFIERS)
        require_choice("kernel", self.kernel, KERNELS)

    def fit_encoding(self, sample: Sample, seed: int) -> WordEncoding:
        descriptors = join(sample.videos).rooted()
        if self.keep == 1:
            words = coding.kmeans_words(descriptors, self.words, seed)
        else:
            codebook = coding.CompactCodebook(
                self.words, keep=self.keep, weighting=self.weighting, alpha=self.alpha, random_state=seed
            )
            words = codebook.fit(descriptors).words_
        if sample.whole and self.classifier == "vote":
            return WordEncoding(words, "counts")
        return WordEncoding(words, "shares" if sample.whole and self.kernel == "chi2" else "roots")

    def fit_classifier(self, data: "Labelled", channels: Sequence[Channel]) -> "Fit":
        from kinelex.classify.voting import fit_votes

        if self.classifier == "vote":
            return fit_votes(data, balanced=self.table == "balanced")
        lengths = [channel.length for channel in channels]
        return classify.MultipleKernelSVC(lengths, kernel=self.kernel).fit_labelled(data)
