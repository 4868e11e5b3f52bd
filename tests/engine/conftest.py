from dataclasses import replace

import pytest

from circuitnet.engine.native.llvm import Processor


@pytest.fixture(params=["tape", "jit", "tape, no AVX-512", "jit, no AVX-512", "jit, no AVX2"])
def compiled(request, monkeypatch):
    """The name of a compiled engine, on this processor or as on one with narrower registers."""
    name, _, lacks = request.param.partition(", no ")
    monkeypatch.setenv("CIRCUITNET_AVX512", "0" if lacks else "1")
    if lacks == "AVX2":
        host = Processor.host()
        older = replace(host, features=host.features.replace("+avx2", "-avx2"))
        monkeypatch.setattr(Processor, "host", lambda: older)
    return name
