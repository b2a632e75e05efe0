"""The fitted model as plain arrays, and its file. Nothing here imports scikit-learn."""
