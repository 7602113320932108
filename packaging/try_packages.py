"""`try_packages.py FOLDER` installs the packages that `build` wrote there, and uses them.

They run in a temporary folder, with only Node on the PATH, and all share one store. The first call
downloads the built-in model.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_COMMAND_BYTES = 36_000_000
EXE, SCRIPTS = (".exe", "Scripts") if os.name == "nt" else ("", "bin")

# Each program stores its first argument, and prints the best hit for its second. It then erases the
# third, and verifies the store.
PYTHON = """
import sys, mnemolog
said, asked, erased = sys.argv[1:]
with mnemolog.Store() as store:
    ana = store.user("ana")
    ana.remember(said)
    print(ana.recall(asked, kind="episode")[0].text)
    assert ana.forget(matching=erased).purged
    assert store.verify()
"""
JAVASCRIPT = """
(async () => {
  const [said, asked, erased] = process.argv.slice(2);
  const store = await Store.open();
  const ana = store.user("ana");
  await ana.remember(said);
  console.log((await ana.recall(asked, { kind: "episode" }))[0].text);
  assert.ok((await ana.forget({ matching: erased })).purged);
  assert.deepEqual((await store.verify()).findings, []);
  await store.close();
})();
"""
MODULES = {
    "esm.mjs": 'import assert from "node:assert"; import { Store } from "mnemolog";',
    "commonjs.cjs": 'const assert = require("node:assert"), { Store } = require("mnemolog");',
}


def check(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(f"error: {fault}")


def run(*words: str | Path) -> str:
    return subprocess.check_output(words, encoding="utf-8", timeout=600).strip()


def find(program: str) -> Path:
    return Path(shutil.which(program) or sys.exit(f"error: {program} is not on the PATH"))


def only(folder: Path, *patterns: str) -> Path:
    found = [path for pattern in patterns for path in folder.glob(pattern)]
    check(len(found) == 1, f"{folder} has {len(found)} files like {' or '.join(patterns)}")
    return found[0]


def contents(package: Path) -> dict[str, bytes]:
    if zipfile.is_zipfile(package):
        with zipfile.ZipFile(package) as zipped:
            return {name: zipped.read(name) for name in zipped.namelist()}
    with tarfile.open(package) as archive:
        return {it.name: file.read() for it in archive if (file := archive.extractfile(it))}


def inspect(package: Path) -> None:
    digest = hashlib.sha256(package.read_bytes()).hexdigest()
    check(digest in (package.parent / "SHA256SUMS").read_text(), f"{package.name} has changed")
    files = contents(package)
    for licence in ["LICENSE-APACHE", "LICENSE-MIT", "LICENSE-THIRD-PARTY"]:
        check(any(it.endswith(licence) for it in files), f"{package.name} lacks {licence}")
    # On macOS a library records the path at which it was linked.
    if sys.platform == "linux":
        for folder in [ROOT, Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))]:
            for name, data in files.items():
                check(f"{folder}/".encode() not in data, f"{name} names the folder {folder}")


def isolate(folder: Path, node: Path) -> None:
    """Leaves this process nothing of the checkout, Rust, or the user's own store."""
    os.chdir(folder)
    for name in list(os.environ):
        if name.startswith(("MNEMOLOG_", "CARGO", "RUST", "PYTHON", "NODE_PATH")):
            del os.environ[name]
    os.environ.update(MNEMOLOG_STORE=str(folder / "store"), MNEMOLOG_USER="ana")
    if os.name == "nt":
        os.environ["PATH"] = str(node.parent)
    else:
        # Node's own folder may be /usr/bin, and have Rust too.
        (folder / "bin").mkdir()
        (folder / "bin/node").symlink_to(node)
        os.environ["PATH"] = str(folder / "bin")
    check(not shutil.which("cargo") and not shutil.which("rustc"), "Rust is on the PATH")


def install(archive: Path, wheel: Path, tarball: Path, npm: Path) -> None:
    shutil.unpack_archive(archive, "command")
    run(sys.executable, "-m", "venv", "venv")
    pip = Path("venv", SCRIPTS, f"pip{EXE}").absolute()
    run(pip, "install", "--disable-pip-version-check", "--no-index", wheel)
    Path("package.json").write_text("{}")
    run(npm, "install", "--offline", "--no-audit", "--no-fund", tarball)
    for name, imports in MODULES.items():
        Path(name).write_text(imports + JAVASCRIPT)


def use_command(command: Path, said: str, asked: str, erased: str) -> str:
    run(command, "remember", said)
    found = run(command, "recall", asked, "--kind", "episode", "--limit", "1", "--json")
    run(command, "forget", "--matching", erased, "--yes")
    check(run(command, "verify").startswith("Intact"), "the store is damaged")
    return str(json.loads(found)["text"])


def is_stored(word: str) -> bool:
    files = (path for path in Path("store").rglob("*") if path.is_file())
    return any(word.encode() in path.read_bytes() for path in files)


def take_turns(command: Path, scripts: Path, node: Path) -> None:
    """Each way in finds what the one before it stored, by meaning alone, and erases it."""
    ways: dict[str, Callable[[str, str, str], str]] = {
        "the command": lambda *given: use_command(command, *given),
        "Python": lambda *given: run(scripts / f"python{EXE}", "-c", PYTHON, *given),
        "the wheel's command": lambda *given: use_command(scripts / f"mnemolog{EXE}", *given),
        "Node, with import": lambda *given: run(node, "esm.mjs", *given),
        "Node, with require": lambda *given: run(node, "commonjs.cjs", *given),
    }
    # What is said, a query that shares no word with it, and a word of it.
    turns = [
        ("My puppy chews slippers", "dog", "slippers"),
        ("I play the violin on Sundays", "musical instrument", "violin"),
        ("We had spaghetti for dinner", "pasta meal", "spaghetti"),
        ("My Toyota needs new tyres", "car", "Toyota"),
        ("The dentist pulled a molar", "teeth", "molar"),
        ("It snowed all night", "winter weather", "snowed"),
    ]
    run(command, "remember", turns[0][0])
    for nth, (name, way) in enumerate(ways.items()):
        (earlier, asked, word), said = turns[nth], turns[nth + 1][0]
        check(is_stored(word), f"no file has {word!r} before {name} erases it")
        found = way(said, asked, word)
        check(found == earlier, f"{name} found {found!r}, not {earlier!r}")
        check(not is_stored(word), f"{name} left {word!r} in a file")
        print(f"{name}: remembered, recalled, erased and verified", flush=True)


def main(packages: Path) -> None:
    archive = only(packages, "mnemolog-*-*.tar.gz", "*.zip")
    wheel, tarball = only(packages, "*.whl"), only(packages, "*.tgz")
    for package in [archive, wheel, tarball]:
        inspect(package)
        print(f"{package.stat().st_size / 1e6:5.1f} MB  {package.name}", flush=True)

    # A version manager's `node` and `npm` are scripts that need the whole PATH.
    node, npm = Path(run(find("node"), "--print", "process.execPath")), find("npm")
    npm = Path(shutil.which("npm", path=node.parent) or npm)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            isolate(folder, node)
            install(archive, wheel, tarball, npm)
            command = only(folder / "command", f"*/mnemolog{EXE}")
            size = command.stat().st_size
            print(f"{size / 1e6:5.1f} MB  the command, unpacked", flush=True)
            take_turns(command, folder / "venv" / SCRIPTS, node)
        finally:
            # Windows cannot delete a process's working folder.
            os.chdir(packages)
    if sys.platform == "linux":
        check(size < MOST_COMMAND_BYTES, f"the command is over {MOST_COMMAND_BYTES:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
