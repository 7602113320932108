"""Runs mnemolog beside its peers, on the same texts and vectors."""

import os
import tempfile
from pathlib import Path

# Set before any peer is imported, since some read these only then.
os.environ.update(
    ANONYMIZED_TELEMETRY="False",
    HF_HUB_DISABLE_TELEMETRY="1",
    LANCEDB_LOG="error",
    MEM0_DIR=str(Path(tempfile.gettempdir(), "mnemolog-benches-mem0")),
    MEM0_TELEMETRY="False",
    ORT_DISABLE_TELEMETRY="1",
)

# The defaults are measured, whatever the shell has set.
for name in [name for name in os.environ if name.startswith("MNEMOLOG_")]:
    del os.environ[name]
