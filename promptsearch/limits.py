"""Sizes past which input is refused. All are far above real use."""

MEGABYTE = 1024 * 1024

EVALSET_BYTES = 200 * MEGABYTE  # an evalset is held in memory whole, also on a small CI runner
FILE_BYTES = 5 * MEGABYTE  # any other file; a prompt of this size is over a million tokens
CASE_BYTES = 2 * MEGABYTE  # about 500,000 tokens: more likely a quote left open than a case
NESTING = 50  # well inside Python's recursion limit
YAML_ALIASED_NODES = 1_000_000  # a few lines of aliases can expand to billions of values
REGEX_SECONDS = 2.0  # a sound pattern takes milliseconds, and one that backtracks can take years

TOO_DEEP = f"values are nested over {NESTING} deep. Flatten them."
