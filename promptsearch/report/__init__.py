"""Shows runs: progress, last lines, summary, page, `status` and `history`. `runs` stores and reads them."""
