"""The kinds of rows: a module each, imported only when it is used.

A kind offers `Rows`, a subclass of `encoders.rows.interface.Kind`.
"""

from networks.registry import Registry

ROWS = Registry(
    "kind of rows",
    "relubench.rows",
    {
        "textbook": "encoders.rows.textbook",
        "big-m": "encoders.rows.big_m",
        "scaled": "encoders.rows.scaled",
        "partition": "encoders.rows.partition",
        "ideal": "encoders.rows.ideal",
    },
)
