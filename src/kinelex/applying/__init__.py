"""Running a fitted model on video. Nothing here imports scikit-learn."""
