"""The check programs. They run in sandboxes, on the standard library alone."""
