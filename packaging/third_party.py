"""`third_party.py FILE` writes the licences of the crates that the packages are built from.

Most of those licences require a copy to go with a compiled program. The list is for every platform,
so that one file serves an npm tarball that has several.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

PACKAGES = ["mnemolog-admin", "mnemolog-python", "mnemolog-node"]
TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice)(?!.*\.(rs|py)$)", re.IGNORECASE)
RULE = "=" * 100


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def main(out: Path) -> None:
    selection = [f"--package={it}" for it in PACKAGES] + [f"--target={it}" for it in TARGETS]
    # Build scripts' dependencies count, since one supplies the token counter's vocabularies.
    tree = cargo("tree", "--edges=normal,build", "--prefix=none", *selection)
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    platforms = [f"--filter-platform={it}" for it in TARGETS]

    crates = []
    users: dict[str, list[str]] = defaultdict(list)
    for crate in json.loads(cargo("metadata", "--format-version=1", *platforms))["packages"]:
        if crate["source"] is None or (crate["name"], f"v{crate['version']}") not in used:
            continue
        name = f"{crate['name']} {crate['version']}"
        crates.append(f"{name}: {crate['license']} {crate['repository'] or ''}".strip())
        for path in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if LICENCE_FILE.match(path.name) and path.is_file():
                users[path.read_text("utf-8", errors="replace").strip()].append(name)

    sections = ["mnemolog is built from these crates. Their licences follow.", "\n".join(crates)]
    for text, names in users.items():
        sections += [f"{RULE}\n{', '.join(dict.fromkeys(names))}\n{RULE}", text]
    out.write_text("\n\n".join(sections) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
