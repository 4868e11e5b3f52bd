from itertools import product

import pytest

import circuitnet as cn
from circuitnet.formats.csv.truth_tables import read_truth_table


@pytest.fixture
def read(tmp_path):
    def read(text, **columns):
        (tmp_path / "t.csv").write_bytes(text.replace(" / ", "\n").encode())
        return read_truth_table(tmp_path / "t.csv", **columns)

    return read


@pytest.mark.parametrize(
    ("text", "values", "unlisted"),
    [
        ("a,b,y / 0,0,0 / 0,1,1 / 1,0,x / 1,1,0", [0, 1, None, 0], 0),
        ("a,b,y / 1,x,1 / -,1,1 / 0,0,0", [0, 1, 1, 1], 0),
        ("a,b,y / 1,0,1 / 0,1,0", [None, 0, 1, None], 2),
        ("a,b,y / 0,1,1 / 1,0,1 / 1,1,x", [0, 1, 1, None], 1),
        ("a,b,y / x,x,x / 1,1,1", [None, None, None, 1], 0),
        ("a,b,y / 0,x,0 / 1,x,1", [0, 0, 1, 1], 0),
        ("a,y / 0b1x,1 / 1,0 / 0,1", [1, 0, 1, 1], 0),
        ("x,z,y / 0,X,0 / 1,0,0 / 1,1,1", [0, 0, 0, 1], 0),
        ("\ufeffLamp\r\n\r\na;b;y;why\r\nFALSE;x;no;off\r\nTRUE;x;yes;\r\n", [0, 0, 1, 1], 0),
        ("m,a,b,y / 0,0,0,1 / 1,0,1,0 / 2,1,0,0 / 3,1,1,1", [1, 0, 0, 1], 0),
        ("n,a,b,y / 1,0,0,0 / 2,0,1,1 / 3,1,0,1 / 4,1,1,0", [0, 1, 1, 0], 0),
    ],
)
def test_a_row_lists_every_vector_that_it_matches(read, text, values, unlisted):
    table = read(text)
    assert cn.truth_table(table.circuit, unknowns=True)["y"].tolist() == values
    assert (f"lacks {unlisted} of" in table.notes[-1]) == (unlisted > 0)


ADDER = "a,b,c,s,k / " + " / ".join(
    f"{a},{b},{c},{(a + b + c) % 2},{(a + b + c) // 2}" for a, b, c in product((0, 1), repeat=3)
)


@pytest.mark.parametrize(
    ("text", "columns", "inputs", "outputs"),
    [
        (ADDER, {}, "abc", "sk"),
        (ADDER, {"outputs": ["K"]}, "abcs", "k"),
        (ADDER, {"inputs": ["s,b", "c"]}, "sbc", "ak"),
        (ADDER, {"inputs": ["a,b,c"], "outputs": ["s"]}, "abc", "s"),
        ("a,b,c,y / 0,0,1,1 / 1,1,0,0 / 1,1,1,1", {}, "abc", "y"),
        ("a,b,c,y / 0,0,1,1 / 0,1,1,1 / 1,0,1,1 / 1,1,0,1", {}, "abc", "y"),
        ("a,b,p,q / 0,0,x,0 / 0,1,0,1 / 1,x,1,1", {}, "ab", "pq"),
    ],
)
def test_the_inputs_are_the_columns_that_count_through_the_vectors(
    read, text, columns, inputs, outputs
):
    circuit = read(text, **columns).circuit
    assert ("".join(circuit.inputs), "".join(circuit.outputs)) == (inputs, outputs)


def test_a_guess_at_the_inputs_of_an_incomplete_table_is_called_one(read):
    encoder = "a,b,c,d,p,q / 0,0,0,1,0,0 / 0,0,1,0,0,1 / 0,1,0,0,1,0 / 1,0,0,0,1,1"
    tables = read(encoder), read(encoder, inputs=["a,b,c,d"]), read(ADDER)
    assert ["guess" in table.notes[0] for table in tables] == [True, False, False]


def test_columns_of_numbers_are_buses(read):
    rows = " / ".join(f"{a},{b},{(a + b) % 4},{(a + b) // 4}" for a in range(4) for b in range(4))
    assert cn.equivalent(read(f"a,b,sum,carry / {rows}").circuit, cn.builders.adder(2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y / 1,x,1 / 0,0,0 / x,1,0", "t.csv:4: .*'y' 0 for a=1, b=1, but line 2 makes it 1"),
        ("a,b,y / 0,0,1 / 0,1,d / 1,0,0", "t.csv:3: column 'y' is 'd'; .* x for a don't-care"),
        ("ab,y / 0,0 / 1,1 / 10,1 / 11,0", "t.csv:4: column 'ab' has 10, which could be binary"),
        ("ab,y / 00,0 / 01,1 / 10,1 / 11,0", "t.csv:2: column 'ab' is 00, which could be binary"),
        ("a,b,y / 0,0,1 / 0,,1 / 1,0,0", "t.csv:3: column 'b' is empty"),
        ("a,b,y / 0,0,1 / 0,1, / 1,0, / 1,1,", "t.csv:3: column 'y' is empty"),
        ("a,b,y / 0,0,L / 0,1,H / 1,0,H / 1,1,L", "t.csv:2: column 'y' is 'L'; write 0, 1"),
        ("a,y / -1,1 / 1,0", "t.csv:2: .*no negative numbers"),
        ("a,y / 70000,1 / 1,0", "17 bits, but a truth table has at most 16"),
        ("a,a,y / 0,0,1 / 1,1,0", "two columns are named 'a'"),
        ("y / 0 / 1", "no column of numbers is left for the inputs"),
    ],
)
def test_a_faulty_table_is_refused_at_its_line(read, text, message):
    with pytest.raises(cn.CircuitError, match=message):
        read(text)
