"""Workspaces as values: listings of paths, with the contents stored by digest.

The harness never opens a path that an agent could have shaped, so no link, FIFO or mode can mislead it.
"""
