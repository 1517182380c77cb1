# Checks candidates against the ledger. It has no `paths` filter: a required check must always report.
name: promptsearch verify

on:
  pull_request:
    types: [opened, reopened, synchronize, edited] # a change of base branch is an edit
  merge_group:
  workflow_dispatch:
    inputs:
      number:
        description: The pull request's number.
        required: true

permissions: {}

concurrency:
  group: promptsearch-verify-${{ github.event.pull_request.number || inputs.number || github.ref }}

jobs:
  verify:
    # Named like its status, so that it meets the same rule on a fork, whose token can post none.
    name: promptsearch/verify
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # closes a candidate whose score is not in the ledger
      statuses: write # the report
    steps:
      # The base branch: nothing that the pull request holds is checked out or run.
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
      - name: Verify the pull request
        if: github.event_name != 'merge_group'
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || inputs.number }}
        run: exec promptsearch verify --pr "$NUMBER"
      - name: Verify the merge queue's commit
        if: github.event_name == 'merge_group'
        env:
          GITHUB_TOKEN: ${{ github.token }}
          BASE: ${{ github.event.merge_group.base_sha }}
          HEAD: ${{ github.event.merge_group.head_sha }}
        run: exec promptsearch verify --base "$BASE" --head "$HEAD" --post-status

  annotation:
    # Stands in for this status on a fork. There, the job above fails until the annotation is written.
    name: promptsearch/annotation
    needs: verify
    if: github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "Checked by promptsearch/verify."
