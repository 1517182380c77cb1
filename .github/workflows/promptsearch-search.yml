# Searches for better prompts, and opens a pull request for each gain that the holdout confirms.
name: promptsearch search

on:
  schedule:
    - cron: "23 3 1 * *" # monthly, and off the hour, when scheduled runs may be dropped
  workflow_dispatch:
    inputs:
      target:
        description: One target. Empty means all.
      seeds:
        description: Seeds, such as 7,13,29. Empty means the config's.
      refresh:
        description: A stale candidate's run id, to recheck it and not search.

permissions: {}

concurrency:
  group: promptsearch-search

jobs:
  plan:
    name: plan
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # proves that the ledger can be pushed before any money is spent
    outputs:
      json: ${{ steps.matrix.outputs.json }}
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
      - name: List the targets and seeds
        id: matrix
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TARGET: ${{ inputs.target }}
          SEEDS: ${{ inputs.seeds }}
          REFRESH: ${{ inputs.refresh }}
        run: |
          json='{"targets": [], "seeds": [], "refused": []}'
          [ -n "$REFRESH" ] || json=$(promptsearch matrix --target "$TARGET" --seeds "$SEEDS")
          echo "json=${json//$'\n'/}" >>"$GITHUB_OUTPUT"

  refused:
    name: refused targets
    needs: plan
    if: fromJSON(needs.plan.outputs.json).refused[0]
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Fail the run without stopping the other targets
        env:
          TARGETS: ${{ join(fromJSON(needs.plan.outputs.json).refused, ', ') }}
        run: |
          echo "::error::Not searched: $TARGETS. The log of the plan job says why."
          exit 1

  search:
    name: search
    needs: plan
    if: fromJSON(needs.plan.outputs.json).targets[0]
    runs-on: ubuntu-latest
    timeout-minutes: 340
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.plan.outputs.json).targets }}
        seed: ${{ fromJSON(needs.plan.outputs.json).seeds }}
    steps:
      # This job has no token, so the checkout must bring the runs log, which holds the last winner.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ fromJSON(needs.plan.outputs.json).commit }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install promptsearch
        run: pip install --quiet ".[local]"
      - name: Search one seed
        env:
          RUN_ID: ${{ fromJSON(needs.plan.outputs.json).run_id }}
          ALL_SEEDS: ${{ join(fromJSON(needs.plan.outputs.json).seeds, ',') }}
          TARGET: ${{ matrix.target }}
          SEED: ${{ matrix.seed }}
        # Without `exec`, a cancellation's signals stop at the shell.
        run: >-
          exec promptsearch run --search-only --run-id "$RUN_ID" --target "$TARGET"
          --seeds "$SEED" --all-seeds "$ALL_SEEDS" --out "$RUNNER_TEMP/out"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: part.${{ matrix.target }}.${{ matrix.seed }}
          path: ${{ runner.temp }}/out
          overwrite: true

  propose:
    name: propose
    needs: [plan, search]
    # A failed seed costs only its own target, for which `run --from` refuses to open the holdout.
    if: ${{ !cancelled() && needs.search.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 340
    permissions:
      contents: write # the ledger and the candidate's branch
      pull-requests: write # the pull request
      statuses: write # the verifier's report
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.plan.outputs.json).targets }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ fromJSON(needs.plan.outputs.json).commit }}
          filter: blob:none # or a fetch of the ledger reads every old version of it
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install promptsearch
        run: pip install --quiet ".[local]"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: part.${{ matrix.target }}.*
          path: ${{ runner.temp }}/parts
      - name: Choose, and score on the holdout
        env:
          TARGET: ${{ matrix.target }}
          GITHUB_TOKEN: ${{ github.token }}
        run: exec promptsearch run --target "$TARGET" --out "$RUNNER_TEMP/out" --from "$RUNNER_TEMP/parts"
      # Made only now, because it lasts an hour.
      - uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        id: app
        if: vars.PROMPTSEARCH_APP_CLIENT_ID
        with:
          client-id: ${{ vars.PROMPTSEARCH_APP_CLIENT_ID }}
          private-key: ${{ secrets.PROMPTSEARCH_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: write
      - name: Open the pull request
        id: open
        shell: bash
        env:
          GITHUB_TOKEN: ${{ steps.app.outputs.token || github.token }}
        run: |
          promptsearch open-pr --manifest "$RUNNER_TEMP/out/manifest.json" | tee "$RUNNER_TEMP/opened"
          sed -nE 's|^https?://[^ ]+/([0-9]+)$|number=\1|p' "$RUNNER_TEMP/opened" >>"$GITHUB_OUTPUT"
      # The workflows of a pull request that GITHUB_TOKEN opened wait for approval, so this reports first.
      - name: Verify it
        if: steps.open.outputs.number
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ steps.open.outputs.number }}
        run: exec promptsearch verify --pr "$NUMBER"
      - name: Summarise the run
        run: promptsearch report --markdown --out "$RUNNER_TEMP/out" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: run.${{ matrix.target }}
          path: ${{ runner.temp }}/out
          overwrite: true

  refresh:
    name: refresh
    if: inputs.refresh
    runs-on: ubuntu-latest
    timeout-minutes: 340
    permissions:
      contents: write # the ledger and the candidate's branch
      pull-requests: write # the pull request
      statuses: write # the verifier's report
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
        run: pip install --quiet ".[local]"
      - uses: actions/create-github-app-token@1b10c78c7865c340bc4f6099eb2f838309f1e8c3 # v3.1.1
        id: app
        if: vars.PROMPTSEARCH_APP_CLIENT_ID
        with:
          client-id: ${{ vars.PROMPTSEARCH_APP_CLIENT_ID }}
          private-key: ${{ secrets.PROMPTSEARCH_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: write
      - name: Recheck the candidate
        id: open
        shell: bash
        env:
          RUN_ID: ${{ inputs.refresh }}
          GITHUB_TOKEN: ${{ steps.app.outputs.token || github.token }}
        run: |
          promptsearch refresh -- "$RUN_ID" | tee "$RUNNER_TEMP/opened"
          sed -nE 's|^https?://[^ ]+/([0-9]+)$|number=\1|p' "$RUNNER_TEMP/opened" >>"$GITHUB_OUTPUT"
      - name: Verify it
        if: steps.open.outputs.number
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ steps.open.outputs.number }}
        run: exec promptsearch verify --pr "$NUMBER"
