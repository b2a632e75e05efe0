"""What the coding estimators share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from kinelex.types import Array


class Coder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that works in `float32`."""

    def _training_rows(self, X: Any) -> Array:
        return np.asarray(validate_data(self, X, dtype=np.float32))

    def _new_rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float32, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
