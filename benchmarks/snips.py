"""The whole path on a real model and real data: python -m benchmarks.snips DATA FOLDER"""

import sys
from pathlib import Path

from benchmarks import public_data
from benchmarks.project import run_and_verify, write_project


def write_snips(data: Path, folder: Path):
    write_project(
        folder,
        *public_data.snips(data),
        models={"task": {"provider": "local", "model": public_data.SMALL, "max_tokens": 8}},
        search={"concurrency": 32, "budget": {"calls": 2700}},
        target={"max_examples": 14},
    )


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    write_snips(data, folder)
    run_and_verify(folder)
