"""Running a circuit on users' values: the Simulator, traces and tables."""
