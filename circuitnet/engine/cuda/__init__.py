"""The `cuda` engine: the same program as PTX for NVIDIA GPUs, run through CuPy."""
