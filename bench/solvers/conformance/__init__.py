"""What every adapter must do. `python -m bench solvers --check NAME` runs it."""
