"""Sizes past which input is refused. All are far above real use."""

MEGABYTE = 1024 * 1024

EVALSET_BYTES = 200 * MEGABYTE
FILE_BYTES = 5 * MEGABYTE
"""Any other file: config, prompt, manifest."""
CASE_BYTES = 2 * MEGABYTE
NESTING = 50
YAML_ALIASED_NODES = 1_000_000
REGEX_SECONDS = 2.0
