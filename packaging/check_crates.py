"""Packs the published crates without compiling them, and checks what they hold.

`check_crates.py TAG` also checks that the tag names their version.
"""

import json
import posixpath
import re
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
MOST_BYTES = 10 << 20
"""The limit of crates.io."""
ALSO_VERSIONED = [
    "node/package.json",
    "node/package-lock.json",
    "plugin/.claude-plugin/plugin.json",
]
INCLUDED = re.compile(rb'(?:include(?:_str|_bytes)?!\(\s*|#\[path = )"([^"]+)"')


def faults_of(crate: Path) -> Iterator[str]:
    if crate.stat().st_size > MOST_BYTES:
        yield f"{crate.name} is too large for crates.io"
    with tarfile.open(crate) as archive:
        files = {it.name: file.read() for it in archive if (file := archive.extractfile(it))}
    for name in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"]:
        if files.get(f"{crate.stem}/{name}") != (ROOT / name).read_bytes():
            yield f"{crate.name} lacks {name}"
    for name, source in files.items():
        # Only the repository's own doctests compile doctests.rs.
        if name.endswith(".rs") and not name.endswith("/doctests.rs"):
            for path in map(bytes.decode, INCLUDED.findall(source)):
                if posixpath.normpath(f"{name}/../{path}") not in files:
                    yield f"{name} includes {path}, which `include` in its Cargo.toml leaves out"


def faults(tag: str | None) -> Iterator[str]:
    command = ["cargo", "metadata", "--format-version=1", "--no-deps"]
    workspace = json.loads(subprocess.check_output(command, cwd=ROOT))
    published = [it for it in workspace["packages"] if it["publish"] is None]
    command = ["cargo", "package", "--quiet", "--locked", "--no-verify", "--allow-dirty"]
    subprocess.check_call([*command, *(f"--package={it['name']}" for it in published)], cwd=ROOT)

    version = published[0]["version"]
    for package in published:
        crate = f"{package['name']}-{package['version']}.crate"
        yield from faults_of(Path(workspace["target_directory"], "package", crate))
    for name in ALSO_VERSIONED:
        if json.loads((ROOT / name).read_bytes())["version"] != version:
            yield f"{name} does not have the crates' version, {version}"
    if tag not in (None, f"v{version}"):
        yield f"the tag is {tag}, but the version is {version}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(sys.argv[1] if len(sys.argv) > 1 else None)) or None)
