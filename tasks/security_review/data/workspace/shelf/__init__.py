"""Shelf: shared folders and documents."""
