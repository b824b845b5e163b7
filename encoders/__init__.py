"""The encoder that turns a query and bounds on its neurons into a MILP."""
