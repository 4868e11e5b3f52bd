import pytest


@pytest.fixture(params=["tape", "jit", "tape, portable", "jit, portable"])
def compiled(request, monkeypatch):
    """The name of a compiled engine, with AVX-512 allowed or not."""
    name, _, portable = request.param.partition(", ")
    monkeypatch.setenv("CIRCUITNET_AVX512", "0" if portable else "1")
    return name
