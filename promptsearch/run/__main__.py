from promptsearch.cli import job

job("run")
