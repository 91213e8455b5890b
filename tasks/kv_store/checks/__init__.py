"""The hidden checks. They are copied into each task and run in its sandbox, on the standard library alone."""
