"""How fragile a classifier is on labelled samples, and training that makes it less so."""
