"""Running a suite's jobs under limits, on this machine or a cluster. See docs/running.md."""
