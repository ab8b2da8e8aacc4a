"""Parameter declarations, the method registry, option parsing and input limits."""
