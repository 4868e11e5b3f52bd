"""Every chip of the nand2tetris hardware projects in HDL, down to Nand and DFF."""

WAYS = "abcdefgh"


def each(template, count=16, start=0):
    """The template for each bit or way: `#` is its number, `~` the one before, `@` its letter."""
    return "\n".join(
        template.replace("#", str(i)).replace("~", str(i - 1)).replace("@", WAYS[i % 8])
        for i in range(start, count)
    )


def ram(part, low, ways):
    high = low + ways.bit_length() - 2
    select = f"sel=address[{low}..{high}]"
    address = f"address=address[0..{low - 1}], " if low else ""
    parts = f"""DMux{ways}Way(in=load, {select}, {each("@=load#,", ways)[:-1]});
        {each(f"{part}(in=in, load=load#, {address}out=word#);", ways)}
        Mux{ways}Way16({each("@=word#,", ways)} {select}, out=out);"""
    return f"in[16], load, address[{high + 1}]", "out[16]", parts


CHIPS = {
    "Not": ("in", "out", "Nand(a=in, b=in, out=out);"),
    "And": ("a, b", "out", "Not(in=n, out=out); Nand(a=a, b=b, out=n);"),
    "Or": ("a, b", "out", "Not(in=a, out=x); Not(in=b, out=y); Nand(a=x, b=y, out=out);"),
    "Xor": ("a, b", "out", "Or(a=a, b=b, out=x); Nand(a=a, b=b, out=y); And(a=x, b=y, out=out);"),
    "Mux": ("a, b, sel", "out", """Not(in=sel, out=n); And(a=a, b=n, out=x);
        And(a=b, b=sel, out=y); Or(a=x, b=y, out=out);"""),
    "DMux": ("in, sel", "a, b", """Not(in=sel, out=n);
        And(a=in, b=n, out=a); And(a=in, b=sel, out=b);"""),
    "Not16": ("in[16]", "out[16]", each("Not(in=in[#], out=out[#]);")),
    "And16": ("a[16], b[16]", "out[16]", each("And(a=a[#], b=b[#], out=out[#]);")),
    "Or16": ("a[16], b[16]", "out[16]", each("Or(a=a[#], b=b[#], out=out[#]);")),
    "Mux16": ("a[16], b[16], sel", "out[16]", each("Mux(a=a[#], b=b[#], sel=sel, out=out[#]);")),
    "Or8Way": ("in[8]", "out", "Or(a=in[0], b=in[1], out=o1); Or(a=o6, b=in[7], out=out);"
        + each("Or(a=o~, b=in[#], out=o#);", 7, 2)),
    "Mux4Way16": (each("@[16],", 4) + "sel[2]", "out[16]", """Mux16(a=a, b=b, sel=sel[0], out=x);
        Mux16(a=c, b=d, sel=sel[0], out=y); Mux16(a=x, b=y, sel=sel[1], out=out);"""),
    "Mux8Way16": (each("@[16],", 8) + "sel[3]", "out[16]", """
        Mux4Way16(a=a, b=b, c=c, d=d, sel=sel[0..1], out=x);
        Mux4Way16(a=e, b=f, c=g, d=h, sel=sel[0..1], out=y);
        Mux16(a=x, b=y, sel=sel[2], out=out);"""),
    "DMux4Way": ("in, sel[2]", "a, b, c, d", """DMux(in=in, sel=sel[1], a=x, b=y);
        DMux(in=x, sel=sel[0], a=a, b=b); DMux(in=y, sel=sel[0], a=c, b=d);"""),
    "DMux8Way": ("in, sel[3]", ", ".join(WAYS), """DMux(in=in, sel=sel[2], a=x, b=y);
        DMux4Way(in=x, sel=sel[0..1], a=a, b=b, c=c, d=d);
        DMux4Way(in=y, sel=sel[0..1], a=e, b=f, c=g, d=h);"""),
    "HalfAdder": ("a, b", "sum, carry", "Xor(a=a, b=b, out=sum); And(a=a, b=b, out=carry);"),
    "FullAdder": ("a, b, c", "sum, carry", """HalfAdder(a=a, b=b, sum=s, carry=x);
        HalfAdder(a=s, b=c, sum=sum, carry=y); Or(a=x, b=y, out=carry);"""),
    "Add16": ("a[16], b[16]", "out[16]", "FullAdder(a=a[0], b=b[0], sum=out[0], carry=c0);"
        + each("FullAdder(a=a[#], b=b[#], c=c~, sum=out[#], carry=c#);", 16, 1)),
    "Inc16": ("in[16]", "out[16]", "Add16(a=in, b[0]=true, b[1..15]=false, out=out);"),
    "Flip": ("in[16], zero, flip", "out[16]", """Mux16(a=in, b=false, sel=zero, out=x);
        Not16(in=x, out=y); Mux16(a=x, b=y, sel=flip, out=out);"""),
    "ALU": ("x[16], y[16], zx, nx, zy, ny, f, no", "out[16], zr, ng", """
        Flip(in=x, zero=zx, flip=nx, out=p); Flip(in=y, zero=zy, flip=ny, out=q);
        And16(a=p, b=q, out=both); Add16(a=p, b=q, out=sum); Mux16(a=both, b=sum, sel=f, out=r);
        Flip(in=r, flip=no, out=out, out[15]=ng, out[0..7]=low, out[8..15]=high);
        Or8Way(in=low, out=l); Or8Way(in=high, out=h); Or(a=l, b=h, out=any);
        Not(in=any, out=zr);"""),
    "Bit": ("in, load", "out", "Mux(a=q, b=in, sel=load, out=d); DFF(in=d, out=q, out=out);"),
    "Register": ("in[16], load", "out[16]", each("Bit(in=in[#], load=load, out=out[#]);")),
    "PC": ("in[16], load, inc, reset", "out[16]", """Inc16(in=q, out=next);
        Mux16(a=q, b=next, sel=inc, out=x); Mux16(a=x, b=in, sel=load, out=y);
        Mux16(a=y, b=false, sel=reset, out=d); Register(in=d, load=true, out=q, out=out);"""),
    "RAM8": ram("Register", 0, 8),
    "RAM64": ram("RAM8", 3, 8),
    "RAM512": ram("RAM64", 6, 8),
    "RAM4K": ram("RAM512", 9, 8),
    "RAM16K": ram("RAM4K", 12, 4),
    "Memory": ("in[16], load, address[15]", "out[16]", """
        DMux(in=load, sel=address[14], a=toRam, b=toDevice);
        DMux(in=toDevice, sel=address[13], a=toScreen);
        RAM16K(in=in, load=toRam, address=address[0..13], out=r);
        Screen(in=in, load=toScreen, address=address[0..12], out=s); Keyboard(out=k);
        Mux4Way16(a=r, b=r, c=s, d=k, sel=address[13..14], out=out);"""),
    "CPU": ("inM[16], instruction[16], reset", "outM[16], writeM, addressM[15], pc[15]", """
        Mux16(a=instruction, b=result, sel=instruction[15], out=nextA);
        Mux(a=true, b=instruction[5], sel=instruction[15], out=loadA);
        ARegister(in=nextA, load=loadA, out=A, out[0..14]=addressM);
        And(a=instruction[15], b=instruction[4], out=loadD);
        DRegister(in=result, load=loadD, out=D);
        And(a=instruction[15], b=instruction[3], out=writeM);
        Mux16(a=A, b=inM, sel=instruction[12], out=y);
        ALU(x=D, y=y, zx=instruction[11], nx=instruction[10], zy=instruction[9],
            ny=instruction[8], f=instruction[7], no=instruction[6],
            out=result, out=outM, zr=zr, ng=ng);
        Mux(a=instruction[0], b=instruction[1], sel=zr, out=j);
        Mux(a=j, b=instruction[2], sel=ng, out=met); And(a=met, b=instruction[15], out=jump);
        PC(in=A, load=jump, inc=true, reset=reset, out[0..14]=pc);"""),
    "Computer": ("reset", "", """ROM32K(address=pc, out=instruction);
        CPU(inM=m, instruction=instruction, reset=reset, outM=d, writeM=w, addressM=a, pc=pc);
        Memory(in=d, load=w, address=a, out=m);"""),
}  # fmt: skip


def write_chips(folder, without=()):
    folder.mkdir(parents=True, exist_ok=True)
    for name in CHIPS.keys() - without:
        inputs, outputs, parts = CHIPS[name]
        pins = f"IN {inputs};" + (f" OUT {outputs};" if outputs else "")
        (folder / f"{name}.hdl").write_text(f"CHIP {name} {{\n{pins}\nPARTS:\n{parts}\n}}\n")
    return folder
