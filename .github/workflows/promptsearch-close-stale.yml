# Closes candidates that the base branch has outdated, or that nobody approved in time.
name: promptsearch close-stale

on:
  schedule:
    - cron: "41 5 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: promptsearch-close-stale

jobs:
  close-stale:
    name: close-stale
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # deletes a closed candidate's branch
      pull-requests: write # comments and closes
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          filter: blob:none # or a fetch of the ledger reads every old version of it
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install promptsearch
        run: pip install --quiet "."
      - name: Close stale candidates
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: exec promptsearch close-stale
