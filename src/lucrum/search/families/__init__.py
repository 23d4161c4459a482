"""What both engines give, and its way to a count, a list of itemsets or the top N."""
