"""Whatever is done to a file, its reader gives a result or its own error. FUZZ_ROUNDS and FUZZ_SEED search further."""

import os
from random import Random

import pytest
from fuzz.readers import READERS

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25"))
SEED = os.environ.get("FUZZ_SEED", "0")


@pytest.mark.parametrize("name", READERS)
def test_a_spoilt_file_gives_a_result_or_the_readers_own_error(name, tmp_path):
    reader, random = READERS[name], Random(f"{SEED} {name}")
    path, file = reader.copy_to(tmp_path)
    clean = file.read_bytes()
    reader.read(path)
    for _ in range(ROUNDS):
        file.write_bytes(reader.spoil(clean, random))  # after a failure, it is still there
        reader.attempt(path)
