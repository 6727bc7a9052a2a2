import subprocess
import sys


def hsym_command(*arguments, cwd=None):
    command = [sys.executable, "-m", "hsym", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, encoding="utf-8", check=False)
