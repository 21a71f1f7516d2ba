"""Distilled trees: a teacher labels many rows near the real ones, and the tree is grown on those."""
