"""From tables and mappings to transactions: `reader.py` gives lines, and `assembly.py` groups them."""
