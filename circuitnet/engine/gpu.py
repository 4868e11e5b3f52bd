"""What other packages need to run the `cuda` engine on arrays that are already on a GPU.

Arrays in host memory need none of this, since they reach every engine through `runner.py`.
Importing this module starts LLVM, but neither imports CuPy nor starts CUDA.
"""

from circuitnet.engine.cuda.device import OnDevice, as_cupy, cupy
from circuitnet.engine.cuda.engine import Cuda

__all__ = ["Cuda", "OnDevice", "as_cupy", "cupy"]
