"""Windows, smoothing and events, for any method."""
