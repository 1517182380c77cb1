# Compares what a pull request changes with its base, and fails a change that is shown to be worse.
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
      - name: Compare with the base
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        # The base branch may have moved on since this commit was made.
        run: |
          exec promptsearch eval --base "$(git merge-base "$BASE" HEAD)" --summary "$RUNNER_TEMP/out/eval.md"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: eval
          path: ${{ runner.temp }}/out
          overwrite: true

  comment:
    # A job of its own, so that no job has both the model keys and a token that writes.
    # A fork's token cannot comment. There the table is in the summary of the job above.
    name: comment
    needs: eval
    if: ${{ !cancelled() && github.event.pull_request && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # the comment
    steps:
      # The base branch: nothing that the pull request holds is run here.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install promptsearch
        run: pip install --quiet "."
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: eval
          path: ${{ runner.temp }}/eval
      - name: Keep the comment up to date
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: exec promptsearch comment --pr "$NUMBER" --commit "$HEAD" "$RUNNER_TEMP/eval/eval.md"
