"""Runs that are killed again and again, in every way, and must end as an undisturbed one does."""
