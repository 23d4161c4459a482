"""Rows, the catalog and amounts as plain arrays, and the small helpers that every layer uses."""
