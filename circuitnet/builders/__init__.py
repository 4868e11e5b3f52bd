"""Standard parts, made of two-input NANDs."""
