"""Turns a stretch of git history into a task."""
