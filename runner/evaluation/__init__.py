"""Splitters, metrics and cross-validation."""
