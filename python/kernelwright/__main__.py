"""`python -m kernelwright` is the `kernelwright` program."""

import os
import sys

from ._program import find_program

if __name__ == "__main__":
    os.execv(find_program(), ["kernelwright", *sys.argv[1:]])
