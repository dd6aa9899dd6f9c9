"""Markdown tables, as the docs hold them."""


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(header, rows):
    """`rows` may be a generator, whose rows are printed as they come."""
    print()
    print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        print_row(row)
    print()
