name: setup-python
description: The promptsearch under test, and a pip that only records what it is asked to install.
inputs:
  python-version: {}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$RUNNER_TEMP/bin"
        cd "$RUNNER_TEMP/bin"
        printf '#!/bin/sh\necho "$@" >>"$REHEARSAL/installed"\n' >pip
        printf '#!/bin/sh\nexec "$REHEARSAL_PYTHON" -m promptsearch "$@"\n' >promptsearch
        chmod +x pip promptsearch
        pwd >>"$GITHUB_PATH"
