"""Reading and writing netlists."""
