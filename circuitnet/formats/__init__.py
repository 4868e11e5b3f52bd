"""Reading and writing netlists. Start at `files`, which loads and saves, or `lookup`.

Each folder is a format, and so are `machine_code` and `matrices`. The other modules are shared:

- readers join named bits with `wiring` and `ports`, make gates with `covers` and `exclusive_or`,
  and check what they have made with `clocks` and `hierarchy`;
- writers get ordinary gates from `plain_gates` or `named_gates`, and names from `renaming`.
"""
