"""Proving two circuits equal, or finding inputs on which they differ. `verdict` is the way in.

The SAT solver's process imports `sweeping`, so that and all that it imports do without numpy.
"""
