"""What all compiled code shares: how it is compiled, cached and run on threads."""
