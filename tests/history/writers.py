"""Processes that write to a store, and say what they have finished."""

import json
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import blockwire as bw


def payload(seed, size):
    return random.Random(seed).randbytes(size)


@contextmanager
def writer(url, options, first, size, objects=None):
    arguments = json.dumps([str(url), options, first, size, objects])
    command = [sys.executable, "-m", "tests.history.writers", arguments]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def kill_writers(url, options, kills, size):
    """Kill writers at random moments, and return the hashes that they said were finished."""
    finished, chance = [], random.Random(0)
    for round in range(kills):
        with writer(url, options, round * 10_000, size) as process:
            finished.append(process.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.04))
            process.kill()
            finished += process.stdout.read().split()
    return finished


if __name__ == "__main__":
    url, options, first, size, objects = json.loads(sys.argv[1])
    store = bw.MediaStore(url, **options)
    for seed in range(first, first + objects) if objects else count(first):
        reference = store.put(data := payload(seed, size))
        assert not objects or store.get(reference) == data
        print(reference.hash, flush=True)
