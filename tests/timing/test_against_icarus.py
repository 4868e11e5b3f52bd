"""Random designs with loops, latches, clocks and resets, row for row against Icarus Verilog.

The Verilog is written from the design's list of parts, not by the package, and its delays leave
Icarus no race. Gates on loops take one unit of time and others none. A clock, enable or reset is
heard only once it has been steady for a while, and what is stored shows at the next multiple of
a longer time. A design that ties is a race by definition, so it is left out.
"""

import numpy as np
from hypothesis import HealthCheck, assume, given, settings

import circuitnet as cn
from tests.formats.oracles import run
from tests.timing.designs import (
    CLOCK,
    Gate,
    Ram,
    Reference,
    Stored,
    Unsettled,
    designs,
    self_resetting,
)

ROWS = 24
STEADY, ROUND, SETTLED = 200, 1000, 100_000
LATER = f"#({ROUND} - $time % {ROUND})"
AFTER_FIRST_ROUND = f"($time - {ROUND}) % {SETTLED} >= {ROUND}"


def statements(signal, part, on_loop):
    name = f"s{signal}"
    if isinstance(part, Gate):
        weights, bias = part.neuron.integers
        terms = [f"(s{read} ? {w} : 0)" for w, read in zip(weights, part.reads, strict=True)]
        fires = f"{' + '.join(terms)} + {bias} > 0"
        if not on_loop:
            return f"assign {name} = {fires};"
        return f"""reg r{signal} = 0; wire f{signal} = {fires}; assign {name} = r{signal};
            always @(f{signal} or started) if (started) r{signal} <= #1 f{signal};"""
    clock = f"c{signal}"
    text = f"wire #{STEADY} {clock} = s{part.clock};"
    if isinstance(part, Ram):
        return f"""{text} reg [1:0] r{signal} = 0; assign {name} = r{signal}[s{part.address}];
            always @(posedge {clock})
                if (live && s{part.write}) r{signal}[s{part.address}] <= {LATER} s{part.data};"""
    store = f"r{signal} <= {LATER}"
    text += f"""reg r{signal} = {part.init}; assign {name} = r{signal};
        wire #{STEADY} reset{signal} = s{part.reset}, set{signal} = s{part.set};
        always @(reset{signal} or set{signal} or live) if (live) begin
            if (s{part.reset}) {store} {part.reset_to}; else if (s{part.set}) {store} 1;
        end"""
    is_free = f"live && !s{part.reset} && !s{part.set}"
    if not part.is_latch:
        return f"""{text} integer blocked{signal} = -1;
            always @(posedge reset{signal} or posedge set{signal})
                if (live && {AFTER_FIRST_ROUND}) blocked{signal} = $time / {ROUND} + 1;
            always @(posedge {clock})
                if ({is_free} && $time / {ROUND} != blocked{signal}) {store} s{part.d};"""
    return f"""{text} wire #{STEADY} d{signal} = s{part.d};
        always @({clock} or d{signal} or reset{signal} or set{signal} or live)
            if ({is_free} && s{part.clock}) {store} s{part.d};"""


def bench(design, looped, xs):
    inputs = ", ".join(f"s{CLOCK + design.inputs - bit}" for bit in range(design.inputs))
    outputs = ", ".join(f"s{signal}" for signal in reversed(design.parts))
    pulse = f"s{CLOCK} = 1; #{SETTLED} s{CLOCK} = 0; #{SETTLED};" * design.uses_clock
    rows = [f'x = {x}; #{SETTLED} $display("%0d", {{{outputs}}}); {pulse}' for x in xs]
    parts = [statements(signal, part, signal in looped) for signal, part in design.parts.items()]
    newline = "\n"
    return f"""module bench;
        reg started = 0, live = 0, s{CLOCK} = 0;
        reg [{design.inputs - 1}:0] x = 0;
        wire s0 = 0, s1 = 1;
        wire {inputs}, {outputs};
        assign {{{inputs}}} = x;
        {newline.join(parts)}
        initial begin
            #1 started = 1; #{ROUND - 1} live = 1;
            {newline.join(rows)}
            $finish;
        end
    endmodule"""


def stores_something(design):
    return any(isinstance(part, Stored) for part in design.parts.values())


@settings(max_examples=80, suppress_health_check=list(HealthCheck))
@given(design=designs().filter(stores_something) | self_resetting())
def test_every_row_is_what_icarus_gives(program, tmp_path, design):
    # Icarus has settled under zero inputs before it begins, so our first row does the same.
    xs = [0, *np.random.default_rng(len(design.parts)).integers(2**design.inputs, size=ROWS)]
    reference = Reference(design)
    try:
        for x in xs:
            reference.row(int(x))
    except Unsettled:
        assume(False)
    assume(not reference.ties)
    (tmp_path / "bench.v").write_text(bench(design, reference.looped, xs))
    run(program("iverilog"), "-o", "bench", "bench.v", folder=tmp_path)
    printed = run(program("vvp"), "-n", "bench", folder=tmp_path).splitlines()
    expected = [int(line) for line in printed[: len(xs)]]
    assert cn.simulate(design.circuit(), x=xs)["y"].tolist() == expected
