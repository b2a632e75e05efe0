"""Each plot is a function of a result that draws on an `ax` and returns it."""
