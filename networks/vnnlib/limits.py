"""How large a property may be."""

from networks.files import MEGABYTE

MAX_BYTES = 64 * MEGABYTE
MAX_COMPARISONS = 5_000_000
MAX_VARIABLES = 5_000_000
MAX_NESTING = 10_000
# Formulas are walked recursively. `and`, `or` or `+` directly inside itself adds no level.
MAX_LEVELS = 100
MAX_NUMBER_BITS = 10_000
