"""Measurements of Milepost itself."""
