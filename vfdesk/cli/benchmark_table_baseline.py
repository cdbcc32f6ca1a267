"""A benchmark's baseline, as a whole program: pandas converts a CSV file to JSON Lines."""

import sys

import pandas as pd

if __name__ == "__main__":
    pd.read_csv(sys.argv[1]).to_json(sys.stdout, orient="records", lines=True)
