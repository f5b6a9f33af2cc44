"""Turns and words that users bring."""
