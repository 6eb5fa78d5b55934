"""Serves a Python plug-in from inside the C worker. docs/plugins.md has the convention."""
