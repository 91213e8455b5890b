"""The executor: the one process through which the harness works in a sandbox.

These modules are sent as source, so they use only the standard library of Python 3.9.
"""
