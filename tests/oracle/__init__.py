"""Brute force, straight from the definitions. Nothing here shares code with lucrum."""
