"""The test scripts of the nand2tetris course: `.tst` files, and their `.cmp` files."""
