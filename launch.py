"""Trains and scores a model, or runs a study: python launch.py --config=configs/mtnecp.py"""

import sys

from ecpec_jax.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
