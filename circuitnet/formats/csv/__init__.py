"""Reading CSV tables, such as test vectors or examples to learn from.

`header` finds the delimiter and the column names, and `reader` streams the rows in constant memory.
`cells` defines what a cell means, and `grid` reads many at once with NumPy. `decimals` does all
that for measurements. `vectors` matches the columns to a circuit's ports, with `port_values` for
those that have `values`, and `columns` works out for itself what each column holds.
`truth_tables` makes a circuit of a table.
"""
