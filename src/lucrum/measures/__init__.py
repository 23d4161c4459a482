"""Bundles, rules and scores: how far itemsets are beyond chance, and what that earns."""
