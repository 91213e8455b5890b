"""The checks, which are copied into tasks and use only the standard library."""
