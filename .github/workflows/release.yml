name: Release

on:
  push:
    tags: ["v[0-9]+.*"]

permissions: {}

env:
  RUSTUP_TOOLCHAIN: "1.95"
  GH_REPO: ${{ github.repository }}

defaults:
  run:
    shell: bash

jobs:
  draft:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag is the crates' version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    needs: draft
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    permissions:
      contents: write
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET" --no-self-update
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends musl-tools
          echo "TARGET_CC=musl-gcc" >>"$GITHUB_ENV"
      - run: .ci/package packages --target "$TARGET"
      - name: Each package installs and runs the demo
        run: |
          tools=$(.ci/python-tools --no-index --find-links "$PWD/packages" lockgate)
          "$tools/lockgate" demo
          npm install --offline --ignore-scripts --prefix "$RUNNER_TEMP/npm" ./packages/*.tgz
          "$RUNNER_TEMP/npm/node_modules/.bin/lockgate" demo
          .github/archive.sh "$tools" "lockgate-$GITHUB_REF_NAME-$TARGET" archives
      - run: gh release upload "$GITHUB_REF_NAME" archives/* packages/*.whl --clobber
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: gh release download "$GITHUB_REF_NAME" --dir dist --pattern '*.whl' --pattern '*.tar.gz' --pattern '*.zip'
      - name: The npm packages of every platform, and the plugin's lock file
        run: python3 packaging/pack.py dist dist/*.whl
      - working-directory: dist
        run: |
          sha256sum lockgate-* >SHA256SUMS
          gh release upload "$GITHUB_REF_NAME" ./*.tgz plugin-lock/* SHA256SUMS --clobber
          gh release edit "$GITHUB_REF_NAME" --draft=false
