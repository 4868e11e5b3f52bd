// Each module whose name begins with t_ is checked against Icarus. `clk` is always the first port.
`timescale 1ns / 1ps
`define WIDTH 4

module add #(parameter N = 2) (input [N-1:0] a, b, output [N:0] s);
  wire [N:0] c;
  assign c[0] = 0, s[N] = c[N];
  genvar i;
  generate for (i = 0; i < N; i = i + 1) begin : stage
    wire p = a[i] ^ b[i];
    if (i == 0) assign c[1] = a[0] & b[0];
    else assign c[i+1] = stage[i].p ? c[i] : a[i];
    xor (s[i], p, c[i]);
  end endgenerate
endmodule

module t_hierarchy(a, b, s, t, u, logic);
  input [`WIDTH-1:0] a;
  input [0:3] b;
  output [4:0] s;
  output [5:0] t;
  output [3:0] u;
  output [2:0] logic;
  supply1 high;
  (* keep *) add #(.N(`WIDTH)) wide(.b(b), .a(a), .s(s));
  add pairs[1:0] (a, b, t);
`ifdef YOSYS  // which has no arrays of gates
  assign u = ~(a & b & {4{high}});
`else
  nand #1 row[3:0] (u, a, b, high);
`endif
  not (logic[0], logic[1], implied);
  xnor (implied, a[0], a[1], b[3]), (logic[2], a[2], 1'b1);
endmodule

module t_decisions(input [3:0] a, input [1:0] s, output reg [3:0] y, z, ones, output [3:0] r);
  function [3:0] reverse(input [3:0] x);
    integer k;
    for (k = 0; k < 4; k = k + 1) reverse[k] = x[3-k];
  endfunction
  integer i;
  assign r = reverse(a) + reverse({s, s});
  always @* case (s)
    0: y = a;
    1, 2: y = ~a;
    3: begin y = 0; y[a[1:0]] = 1; end
  endcase
  always @(a or s) begin
    z = 9;
    casez (a) 4'b1???: z = 3; 4'b01?1: z[1:0] = s; default: if (s[0]) z = z + a; endcase
  end
  always @* begin
    ones = 0;
    for (i = 0; i < 4; i = i + 1) if (a[i]) ones = ones + 1;
  end
endmodule

module register #(parameter [3:0] START = 0) (input ck, en, input [3:0] d, output reg [3:0] q);
  initial q = START;
  always @(posedge ck) if (en) q <= #1 d;
endmodule

module t_clocked(input clk, reset, input [3:0] d, output reg [3:0] n = 5, output [3:0] q, p);
  reg [3:0] left = 1, right = 2, marks = 3, scratch;
  wire buffered;
  buf (buffered, clk);
  register #(9) inner(buffered, d[0], left, q);
  assign p = right ^ marks;
  always @(posedge clk) begin
    scratch = d ^ n;
    {left, right} <= {right, left};
    if (reset & d[3]) n <= 0;
    else case (d[1:0]) 0: n <= n + 1; 1: n <= scratch; 2: marks[n[1:0]] <= d[2]; endcase
  end
endmodule

module t_arrays(input clk, w, input [1:0] a, b, input [3:0] d, output [3:0] x, y, z, v);
  reg [3:0] file [1:4], ram [0:3], rom [3:0];
  integer i;
  initial for (i = 0; i < 4; i = i + 1) begin file[i+1] = i; ram[i] = 0; rom[i] = i * i + 3; end
  always @(posedge clk) if (w) begin file[a+1] <= d; ram[b] <= ~d; end else file[2] <= x;
  assign x = file[b+1], y = ram[b], z = rom[a], v = file[4][2:1];
endmodule
