"""Making a fork wait while another thread does what a child could not carry on from."""

import os
import threading

# Hold it to call LLVM, and to import: a child would wait for ever for a half-imported module.
no_fork = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release
    )
