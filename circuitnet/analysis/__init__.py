"""Questions about a whole circuit: equivalence, sweeps and activity."""
