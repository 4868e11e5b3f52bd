"""Grading students' work, by nand2tetris scripts or against a reference circuit.

`submissions` says which files are whose. Each row of the gradebook is one of the `jobs`, and `pool`
runs those in child processes. Against a reference, `search` first finds the student's circuit,
and `comparison` judges it. For that, `clock_edges` looks inside the cycles of one that has latches,
and `starts` allows for another first state.
"""
