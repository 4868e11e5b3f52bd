"""Evaluating a circuit: layer by layer, or as machine code."""
