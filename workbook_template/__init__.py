"""Templates of the add-in's VBA, AppleScript and ribbon."""
