# A tag builds, tries and publishes the packages. A run that is started by hand publishes nothing.
# See docs/internals/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  crates:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - if: github.ref_type == 'tag'
        run: python packaging/check_crates.py "$GITHUB_REF_NAME"
      - run: cargo package --locked

  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: packaging/build
      - uses: actions/upload-artifact@v7
        with:
          name: built-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  gather:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: built-*
          path: built
      - run: |
          mkdir -p release/pypi release/all
          cp built/*/*.whl release/pypi
          # The sdist is the same everywhere. Unlike an archive of the command, its name has one dash.
          find built/built-ubuntu-24.04 -name '*.tar.gz' ! -name '*-*-*' -exec cp {} release/pypi \;
          cp release/pypi/* built/*/mnemolog-*-*.tar.gz built/*/*.zip release/all
          packaging/merge-npm release/all built/*/*.tgz
          packaging/checksums release/all
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: release
          if-no-files-found: error

  # The jobs that can publish compile nothing, so no dependency's code runs with their rights.
  crates-io:
    if: github.event_name == 'push'
    needs: [test, crates, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - uses: rust-lang/crates-io-auth-action@v1
        id: auth
      - run: cargo publish --locked --no-verify
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}

  pypi:
    if: github.event_name == 'push'
    needs: [test, crates, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: pypi

  npm:
    if: github.event_name == 'push'
    needs: [test, crates, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      # Trusted publishing needs npm 11.5.1, or later.
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm publish ./all/*.tgz

  github:
    if: github.event_name == 'push'
    needs: [test, crates, gather]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" all/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
