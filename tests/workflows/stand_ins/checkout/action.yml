name: checkout
description: A shallow, detached checkout that keeps no credential. act's own is a full copy.
inputs:
  ref: {default: "${{ github.ref }}"}
  fetch-depth: {default: "1"}
  filter: {}
  persist-credentials: {}
runs:
  using: composite
  steps:
    - shell: bash
      env: {REF: "${{ inputs.ref }}", DEPTH: "${{ inputs.fetch-depth }}", FILTER: "${{ inputs.filter }}"}
      run: |
        origin="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        git init -q .
        git remote add origin "$origin"
        signed_in() { git -c "url.$REHEARSAL_REMOTE.insteadOf=$origin" "$@"; }
        if [ "$DEPTH" = 0 ]; then
          signed_in fetch -q origin "$REF" '+refs/heads/*:refs/remotes/origin/*'
        else
          signed_in fetch -q --depth "$DEPTH" ${FILTER:+--filter "$FILTER"} origin "$REF"
        fi
        signed_in checkout -q --detach FETCH_HEAD
        rm .git/FETCH_HEAD
