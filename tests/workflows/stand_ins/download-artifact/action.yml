name: download-artifact
description: Like the real one, it makes a folder for each artifact only when there are several.
inputs:
  pattern: {}
  path: {}
runs:
  using: composite
  steps:
    - shell: bash
      env: {PATTERN: "${{ inputs.pattern }}", FOLDER: "${{ inputs.path }}"}
      run: |
        set -- "$REHEARSAL"/artifacts/$PATTERN
        if [ $# != 1 ]; then mkdir "$FOLDER"; fi
        cp -R "$@" "$FOLDER"
