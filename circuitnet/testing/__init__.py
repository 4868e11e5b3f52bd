"""Running the tests that netlists carry."""
