# What the scripts in this folder share. They run on x86-64 Debian, from the repository's root.

# Installs the Debian packages that are missing.
install() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

export CARGO_TARGET_DIR=$PWD/target/platforms
version=$(rustc --version | cut -d' ' -f2)
std=$CARGO_TARGET_DIR/rust-src-$version/lib/rustlib/src/rust/library
if [ ! -d "$std" ]; then
    micromamba create --quiet --yes --prefix "$CARGO_TARGET_DIR/rust-src-$version" --no-deps \
        --channel conda-forge "rust-src=$version"
fi

# Runs a cargo command for another target. The standard library is built from its source, so the
# toolchain needs nothing added. The bindings and benchmarks need that platform's Python and Node.
cross() {
    local target=$1 command=$2
    shift 2
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$std cargo "$command" -Zbuild-std --locked \
        --target "$target" --workspace \
        --exclude mnemolog-python --exclude mnemolog-node --exclude mnemolog-benches "$@"
}
