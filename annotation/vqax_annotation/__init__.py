"""Annotation campaigns on Label Studio."""
