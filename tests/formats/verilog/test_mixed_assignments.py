"""Variables that one block assigns with both `=` and `<=`."""

import pytest

import circuitnet as cn


def module(statement):
    ports = "input clk, input [3:0] a, b, output reg [5:0] q = 0, output reg [5:0] r = 0"
    return f"module m({ports}); integer i;\nalways @(posedge clk){statement}\nendmodule"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "statement",
    [
        "begin if (a[0]) q <= a + b; if (a[1]) q = b; r <= q; end",
        "if (a <= 2) q = 0; else q <= q + b;",
        "if (a[0]) begin q = q + 1; r = q; end else case (b) 1: q <= a; default: r <= b; endcase",
        "begin : named q <= a <= b; q[2] = b[0]; if (a[3]) q <= #1 q; r <= q; end",
        "begin q[1:0] <= a; if (b[0]) q = b; r <= q; end",
        "begin q[a[2:0]] <= b[0]; if (b[1]) q[a[1:0] +: 2] <= 3; q = q + 1; r <= q; end",
        "for (i = 0; i < 4; i = i + 1) begin q = q + b; if (a[i]) q[i] <= b[i]; end",
        "for (i = 0; i <= 3; i = i + 1) q[i] <= a[3 - i];",
    ],
)
def test_a_nonblocking_assignment_takes_effect_after_the_block(agrees, statement):
    circuit = cn.parse(text := module(statement), "v")
    agrees(circuit, text, clock=True)
    assert circuit.flip_flop_count <= 12


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "statement",
    [
        "if (rst) q <= 5; else q = q + a;",
        "begin if (rst) begin q <= 5; q = 2; end else begin if (a[0]) q <= a; q = q + 1; end end",
        "if (rst) q = 0; else if (a[0]) begin q[2:1] <= a[3:2]; q = ~q; end else q <= q + 1;",
    ],
)
def test_it_does_so_under_an_asynchronous_reset(agrees, statement):
    text = f"""module m(input clk, input [3:0] a, input rst, output reg [5:0] q = 0);
    always @(posedge clk or posedge rst) {statement} endmodule"""
    agrees(cn.parse(text, "v"), text, clock=True)


def with_array(statement):
    array = "reg [3:0] w [0:3]; initial for (i = 0; i < 4; i = i + 1) w[i] = i;"
    return module(statement).replace("integer i;", f"integer i; {array}")


@pytest.mark.parametrize(
    "statement",
    [
        "begin r <= w[b[3:2]]; w[a[1:0]] = b; w[b[1:0]] <= a; end",
        "begin w[a[1:0]] = b; r <= w[b[3:2]]; if (a[2]) w[b[1:0]] <= w[0] + a; end",
        "begin r <= w[b[3:2]]; if (a[3]) w[a[1:0]] <= b; else w[b[1:0]] = a; end",
    ],
)
def test_an_array_may_have_both_where_the_order_is_clear(agrees, statement):
    agrees(cn.parse(text := with_array(statement), "v"), text, clock=True, rows=200)


@pytest.mark.parametrize(
    "statement",
    [
        "begin w[a[1:0]] <= b;\nw[b[1:0]] = a; r <= w[0]; end",
        "for (i = 0; i < 2; i = i + 1) begin\nw[a[i]] = a; w[b[i]] <= b; end",
        "begin {r, q} <= a;\nq = b; end",
    ],
)
def test_a_blocking_assignment_that_would_win_is_refused(statement):
    with pytest.raises(cn.CircuitError, match=r":3: [wq] is assigned with <= and then with ="):
        cn.parse(with_array(statement), "v")


@pytest.mark.parametrize(
    "statement",
    [
        "begin if (a[3]) w[a[1:0]] <= b; else w[b[1:0]] = a;\nr <= w[b[3:2]]; end",
        "begin t; q = a; end\ntask t; q <= b; endtask",
        "r <= a; always @* begin q <= a;\nq = b; end",
    ],
)
def test_other_mixtures_that_synthesis_would_change_are_refused(statement):
    with pytest.raises(cn.CircuitError, match=r":3: [wq] is assigned with .* can disagree"):
        cn.parse(with_array(statement), "v")


MACROS = """`define LATER q <= a;
`define NOW q = b;
`define SET(target, value = a) \\
    target <= value; // at the end
`define DO(statement) statement;
`define BOTH `LATER `NOW
`define REG q
`define WORD w[b[3:2]]
"""
HEADERS = {
    "later.vh": "q <= a;\n",
    "block.vh": "always @(posedge clk) begin\nq <= a;\nq = b;\nend\n",
    "task.vh": "task t; q <= a; endtask\n",
}


@pytest.fixture
def hidden(tmp_path):
    """The path and the text of a module that may use those macros and headers."""

    def save(statement):
        for name, text in HEADERS.items():
            (tmp_path / name).write_text(text)
            statement = statement.replace(name, f'\n`include "{(tmp_path / name).as_posix()}"\n')
        (tmp_path / "m.v").write_text(text := MACROS + with_array(statement))
        return tmp_path / "m.v", text

    return save


@pytest.mark.parametrize(
    "statement",
    [
        "begin `LATER q = b; end",
        "begin q <= a; `NOW end",
        "begin `BOTH end",
        "begin if (a[0]) `SET(q, {a[1:0], b}) q = b; end",
        "begin `SET(q) q = b; end",
        "begin `DO(q <= a) q = b; end",
        "begin `REG <= a; q = b; end",
        "begin later.vh q = b; end",
        "r <= a; block.vh",
        "begin t; q = b; end task.vh",
        "begin q <= b; `LATER q = q + 1; end",
        "begin if (a[3]) w[a[1:0]] <= b; else w[b[1:0]] = a; r <= `WORD; end",
    ],
)
def test_a_mixture_that_a_macro_or_an_include_hides_is_refused(hidden, statement):
    with pytest.raises(cn.CircuitError, match=r"m.v:1[0-2]: [wq] is assigned with .* can disagree"):
        cn.load(hidden(statement)[0])


@pytest.mark.parametrize(
    "statement",
    [
        "begin `NOW r <= q; if (a[0]) `LATER end",
        "begin q = b; r <= q; if (b[0]) q <= b + 1; if (b[1]) `LATER end",
        "begin q = q + 1; if (a[0]) q <= a; if (a[1]) `NOW r <= `REG; end",
        "begin if (a[0]) begin `LATER end else begin `NOW end end",
        "begin w[a[1:0]] = b; r <= `WORD; end",
        "begin\n`undef LATER\n`define LATER r <= a;\n`LATER q = b; end",
    ],
)
def test_macros_give_a_simulator_s_result_where_the_order_is_clear(agrees, hidden, statement):
    path, text = hidden(statement)
    agrees(cn.load(path), text, clock=True, rows=100)
