"""Loads, finds and validates tasks."""
