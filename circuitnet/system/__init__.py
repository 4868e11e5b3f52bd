"""The world around the program: files, child processes, optional packages and the terminal."""
