"""High-utility sequential patterns, grown one item at a time in projections of the sequences."""
