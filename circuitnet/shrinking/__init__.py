"""Shrinking: an equal circuit of as few neurons, or NANDs, as can be found. Start with `api`."""
