"""Scripts that run in a check's sandbox, on Python 3.9 or later with only the standard library."""
