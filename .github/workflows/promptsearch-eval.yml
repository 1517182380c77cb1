# Holds each prompt that a pull request changes or adds to its target's `threshold`.
name: promptsearch eval

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: promptsearch-eval-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  eval:
    name: promptsearch/eval
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install promptsearch
        run: pip install --quiet ".[local]"
      - name: Score the changed prompts
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        run: exec promptsearch eval --base "$BASE"
