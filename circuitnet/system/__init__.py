"""What the operating system does for us: files and child processes."""
