name: Newest and oldest dependencies

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install the newest releases, and the pinned ones beside them
        id: install
        run: |
          pip install --editable ".[test]"
          scripts/bench solvers
      - run: pytest --numprocesses auto
      - name: Compare the pinned solvers with the newest, interleaved
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: >
          python -m bench compare .venv/bin/python python --out build/nightly
          --markdown "$GITHUB_STEP_SUMMARY" --junit build/nightly/junit.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: build/nightly
          if-no-files-found: ignore

  oldest:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx run tox -e floors
