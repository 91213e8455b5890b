"""Suites: named lists of tasks."""
