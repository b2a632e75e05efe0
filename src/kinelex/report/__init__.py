"""Pages, plots and overlay videos."""
