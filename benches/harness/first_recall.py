"""Prints the seconds that it takes to open a database and search once: KIND FOLDER QUERY."""

import json
import sys
import time
from pathlib import Path

import numpy as np

from .systems import system

if __name__ == "__main__":
    open_database = system(sys.argv[1])
    query, values = json.loads(sys.argv[3])
    vector = np.array(values, np.float32)
    start = time.perf_counter()
    database = open_database(Path(sys.argv[2]))
    hits = database.search(query, vector)
    print(time.perf_counter() - start)
    database.close()
    sys.exit(0 if hits else "the query found nothing")
