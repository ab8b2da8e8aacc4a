"""Matrix decompositions and related algorithms on plain arrays."""
