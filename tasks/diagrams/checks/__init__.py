"""The check programs. They run in the sandbox, on the standard library alone."""
