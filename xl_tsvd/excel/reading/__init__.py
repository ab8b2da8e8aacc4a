"""Read the cells of a live sheet as a Grid."""
