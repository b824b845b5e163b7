"""The kinds of rows: a module each, imported only when it is used.

A kind offers `Rows`, a subclass of `encoders.rows.interface.Kind`.
"""

ROWS = {
    "textbook": "encoders.rows.textbook",
    "scaled": "encoders.rows.scaled",
    "partition": "encoders.rows.partition",
    "ideal": "encoders.rows.ideal",
}
