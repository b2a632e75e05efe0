"""From labelled videos to models, in two passes that all folds share."""
