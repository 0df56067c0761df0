"""Runs untrusted Python in confined workers. Only data comes back.

The fork server imports this package too, so nothing is imported here.
"""
