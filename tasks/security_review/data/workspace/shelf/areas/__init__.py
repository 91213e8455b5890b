"""Each package here is loaded at start, by its `routes` module."""
