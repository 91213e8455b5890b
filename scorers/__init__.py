"""Pure functions from trial records to figures."""
