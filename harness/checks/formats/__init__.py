"""Readers of the formats that checks meet. Each raises `ValueError` for input that it can't use."""
