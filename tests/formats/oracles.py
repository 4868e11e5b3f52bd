"""Running outside programs, and ABC as a simulator for whatever file it can read."""

import random
import re
import subprocess

import circuitnet as cn


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr
    return done.stdout


def bits(ports):
    return [
        name if width == 1 else f"{name}[{bit}]"
        for name, width in ports.items()
        for bit in range(width)
    ]


def simulate_bits(circuit, rows):
    """Our outputs, cycle by cycle from reset. A row has a 0 or 1 for each bit in port order."""
    columns, at = {}, 0
    for name, width in circuit.inputs.items():
        columns[name] = [int(row[at : at + width][::-1], 2) for row in rows]
        at += width
    simulator = cn.Simulator(circuit, engine="layers")
    if columns:
        outputs = {name: list(values) for name, values in simulator.simulate(columns).items()}
    else:
        cycles = [simulator.simulate({}) for _ in rows]
        outputs = {name: [cycle[name] for cycle in cycles] for name in circuit.outputs}
    return [
        "".join(f"{int(outputs[n][i]):0{w}b}"[::-1] for n, w in circuit.outputs.items())
        for i in range(len(rows))
    ]


def random_rows(width, count):
    """Some are nearly all ones or all zeros, since wide gates seldom notice any others."""
    draw = random.Random(0)
    chances = draw.choices([0.5, 0.5, 0.1, 0.9], k=count)
    return ["".join("01"[draw.random() < chance] for _ in range(width)) for chance in chances]


def check_against_abc(abc, circuit, path, folder, cycles=64, by_name=True):
    """ABC's simulation of the file is ours of the circuit. Ports pair by name, if they can."""
    rename = "" if by_name else "short_names;"  # ABC writes odd names into BLIF as they are
    script = f'read "{path}"; strash; zero; {rename} write_blif ports.blif'
    (folder / "ports.blif").unlink(missing_ok=True)
    said = run(abc, "-c", script, folder=folder)
    assert (folder / "ports.blif").exists(), said
    text = (folder / "ports.blif").read_text(errors="replace").replace("\\\n", " ")
    inputs, outputs = (re.search(rf"\n\.{s}(.*)", text)[1].split() for s in ("inputs", "outputs"))

    def arranged(rows, ours, theirs):
        if not by_name or not set(ours) <= set(theirs):
            assert len(ours) == len(theirs)
            return rows
        place = {name: at for at, name in enumerate(ours)}
        return ["".join(row[place[n]] if n in place else "0" for n in theirs) for row in rows]

    rows = random_rows(len(bits(circuit.inputs)), cycles)
    given = arranged(rows, bits(circuit.inputs), inputs)
    (folder / "rows.txt").write_text("".join(f"{row}0\n" for row in given))
    # ABC simulates only what has an input and a latch.
    logic = re.split(r"\n\.(?:exdc|end)\s", text)[0].replace("\n.outputs", " @spare\n.outputs", 1)
    (folder / "ports.blif").write_text(f"{logic}\n.latch @spare @stored 0\n.end\n")
    run(abc, "-c", "read ports.blif; strash; &get; &sim -I rows.txt", folder=folder)
    expected = (folder / "rows_out.txt").read_text().split()
    (folder / "rows_out.txt").unlink()
    assert arranged(simulate_bits(circuit, rows), bits(circuit.outputs), outputs) == expected
