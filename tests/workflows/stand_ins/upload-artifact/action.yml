name: upload-artifact
description: Like the real one, it leaves out hidden files.
inputs:
  name: {}
  path: {}
  overwrite: {}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", FOLDER: "${{ inputs.path }}"}
      run: |
        mkdir -p "$REHEARSAL/artifacts/$NAME"
        if [ -d "$FOLDER" ]; then cp -R "$FOLDER"/* "$REHEARSAL/artifacts/$NAME"; fi
