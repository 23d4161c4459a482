"""From tables and mappings to transactions: `opening.py` gives the lines of a source, and `assembly.py` joins them."""
