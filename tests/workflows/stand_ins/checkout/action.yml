name: checkout
description: A shallow, detached checkout that keeps no credential. act's own is a full copy.
inputs:
  ref: {default: "${{ github.ref }}"}
  fetch-depth: {default: "1"}
  persist-credentials: {}
runs:
  using: composite
  steps:
    - shell: bash
      env: {REF: "${{ inputs.ref }}", DEPTH: "${{ inputs.fetch-depth }}"}
      run: |
        git init -q .
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        if [ "$DEPTH" = 0 ]; then
          git fetch -q "$REHEARSAL_REMOTE" "$REF" '+refs/heads/*:refs/remotes/origin/*'
        else
          git fetch -q --depth "$DEPTH" "$REHEARSAL_REMOTE" "$REF"
        fi
        git checkout -q --detach FETCH_HEAD
        rm .git/FETCH_HEAD
