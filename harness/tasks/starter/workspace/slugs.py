"""Turns page titles into URL slugs."""
