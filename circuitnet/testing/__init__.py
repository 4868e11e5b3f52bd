"""Testing circuits: by their own `test` lines, by tables, and by nand2tetris scripts."""
