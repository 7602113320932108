name: Tools
description: Installs the oldest Rust, Python and Node that the tests support.

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --no-self-update
        rustup default "$version"
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - uses: actions/setup-node@v6
      with:
        node-version: 20
        package-manager-cache: false
