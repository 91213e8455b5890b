"""Judges a run's stored submissions again by corrected checks, into a new run."""
