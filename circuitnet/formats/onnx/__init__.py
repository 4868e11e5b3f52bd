"""ONNX, written only: a combinational circuit as a network that any runtime evaluates exactly."""

from circuitnet.formats.onnx.writer import write

__all__ = ["write"]
