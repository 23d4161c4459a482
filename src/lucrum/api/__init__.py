"""The public verbs, and the types that they take and give."""
