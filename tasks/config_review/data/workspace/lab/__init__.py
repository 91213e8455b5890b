"""Runs this repository's configuration on the loopback."""
