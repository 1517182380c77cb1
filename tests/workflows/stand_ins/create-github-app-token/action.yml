name: create-github-app-token
description: Gitea has no Apps, so the private key is another account's token.
inputs:
  client-id: {}
  private-key: {}
  permission-contents: {}
  permission-pull-requests: {}
outputs:
  token: {value: "${{ inputs.private-key }}"}
runs:
  using: composite
  steps:
    - {shell: bash, run: "true"}
