"""The regression gate: a candidate run against a baseline. See docs/regressions.md."""
