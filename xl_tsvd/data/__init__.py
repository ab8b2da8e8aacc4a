"""Converts a grid of cells to a validated dataset."""
