"""The assembler, against the published instruction table and what each instruction means."""

import pytest

from circuitnet import CircuitError
from circuitnet.hack import Computer, assemble, read_program

ALL = "0 1 -1 D A !D !A -D -A D+1 A+1 D-1 A-1 D+A D-A A-D D&A D|A 1+D 1+A A+D A&D A|D".split()  # noqa: SIM905
COUNT = "// Count.\n@i\nM=1\n(LOOP)\n@j\nAMD=M+1 // on\n@LOOP\nD;JGT\n@i\n@KBD\n@R15\n"
WORDS = [16, 0xEFC8, 17, 0xFDF8, 2, 0xE301, 16, 24576, 15]


def test_labels_variables_and_predefined_names_get_their_addresses():
    assert assemble(COUNT) == WORDS


def test_every_computation_means_what_it_says():
    texts = sorted({*ALL, *(text.replace("A", "M") for text in ALL)})
    lines = (f"@9876\nD=A\n@1234\nD={text}\n@{index}\nM=D\n" for index, text in enumerate(texts))
    computer = Computer(assemble("".join(lines)))
    computer[1234] = 555
    computer.run(6 * len(texts))
    for index, text in enumerate(texts):
        right = eval(text.replace("!", "~"), {"D": 9876, "A": 1234, "M": 555})
        assert computer[index] == right % 2**16, text


def test_jumps_and_destinations_have_the_published_codes():
    jumps = ["JGT", "JEQ", "JGE", "JLT", "JNE", "JLE", "JMP"]
    assert [assemble(f"0;{jump}")[0] & 63 for jump in jumps] == list(range(1, 8))
    places = ["M", "D", "MD", "A", "AM", "AD", "AMD", "DM", "ADM"]
    assert [assemble(f"{to}=0")[0] >> 3 & 7 for to in places] == [*range(1, 8), 3, 7]


@pytest.mark.parametrize(
    "saved",
    [
        COUNT.replace("\n", "\r\n").encode("utf-8-sig"),
        COUNT.replace("\n", "\r").encode(),
        COUNT.replace("Count", "Zähler").encode("cp1252"),
        COUNT.replace("=", " = ").replace(";", " ;\t").replace("\n", "\xa0\n  ").encode(),
        ("/* two\nlines */" + COUNT.replace("(LOOP)", "( LOOP ) // /*").rstrip()).encode(),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_words(tmp_path, saved):
    (tmp_path / "Count.ASM").write_bytes(saved)
    assert read_program(tmp_path / "Count.ASM") == WORDS


def test_a_program_in_utf_16_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "Count.asm").write_text(COUNT, "utf-16")
    with pytest.raises(CircuitError, match="save the file as UTF-8"):
        read_program(tmp_path / "Count.asm")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("@32768", "from 0 to 32767"),
        ("@" + "9" * 5000, "from 0 to 32767"),
        ("@-5", "write @5, then A=-A"),
        ("@", "takes a name"),
        ("@0x10", "decimal"),
        ("@1st", "not a name"),
        ("@a b", "not a name"),
        ("@1/* two numbers */2", "not a name"),
        ("(START)", "already defined on line 1"),
        ("(R1)", "already defined by the language"),
        ("(END", "a label is a name in brackets"),
        ("D=D+2", "put 2 in A with @2"),
        ("D=A+M", "never both"),
        ("D=m", "capitals: M"),
        ("d=M", "capitals: D"),
        ("X=1", "not to 'X'"),
        ("=1", "not to ''"),
        ("DD=1", "twice"),
        ("D=", "cannot compute ''"),
        ("0;JUMP", "did you mean 'JMP'"),
        ("D=M;", "does not end with a semicolon"),
        ("JMP", "as in 0;JMP"),
        ("push constant 7", "expected @value"),
        ("/* open", "no closing"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(line, message):
    with pytest.raises(CircuitError, match=r"^bad\.asm:3: ") as caught:
        assemble(f"(START) /* one\ntwo */\n{line}\n", "bad.asm")
    assert message in str(caught.value)


def test_all_mistakes_are_reported_in_order():
    with pytest.raises(CircuitError) as caught:
        assemble("D=2\n(1)\n@-1")
    assert [problem.line for problem in caught.value.problems] == [1, 2, 3]


def test_a_program_and_its_variables_must_fit():
    assert len(assemble("0\n" * 32768)) == 32768
    with pytest.raises(CircuitError, match=":32769: the ROM is full"):
        assemble("0\n" * 32769)
    with pytest.raises(CircuitError, match="past the end"):
        assemble("@END\n" * 32768 + "(END)")
    with pytest.raises(CircuitError, match=":16369: there is no room"):
        assemble("".join(f"@v{number}\n" for number in range(16369)))
