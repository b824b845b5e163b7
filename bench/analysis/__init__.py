"""Statistics and tables, computed from records alone. docs/analysis.md defines each."""
