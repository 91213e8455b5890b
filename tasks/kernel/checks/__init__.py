"""The kernel family's checks. They run in the sandbox, on the standard library alone."""
