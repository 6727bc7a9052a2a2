"""A reader that leaves early does not turn a proof into the status of a refutation."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("arguments", [["prove", "relu(x) >= x"], ["verify", "eq5-max2"]])
def test_a_closed_pipe_has_a_status_of_its_own(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "hsym", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert done.returncode == 141
    assert "Traceback" not in done.stderr
