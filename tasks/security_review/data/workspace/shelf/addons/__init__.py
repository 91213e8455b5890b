"""Each module here is loaded at start."""
