"""Drawing a circuit."""
