name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  stand-ins:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: make wheels ARGS="--only stand-ins"
      - uses: actions/upload-artifact@v4
        with:
          name: stand-ins
          path: wheelhouse/*.whl

  # Each wheel is built on its own kind of CPU, so that cibuildwheel can test it.
  wheel:
    name: ${{ matrix.wheel }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { wheel: cp311-manylinux_x86_64, runner: ubuntu-24.04 }
          - { wheel: cp311-musllinux_x86_64, runner: ubuntu-24.04 }
          - { wheel: cp311-manylinux_aarch64, runner: ubuntu-24.04-arm }
          - { wheel: cp311-musllinux_aarch64, runner: ubuntu-24.04-arm }
          - { wheel: cp311-manylinux_armv7l, runner: ubuntu-24.04-arm }
          - { wheel: cp311-macosx_x86_64, runner: macos-15-intel }
          - { wheel: cp311-macosx_arm64, runner: macos-15 }
          - { wheel: cp311-win_amd64, runner: windows-2025 }
          - { wheel: cp311-win_arm64, runner: windows-11-arm }
          - { wheel: cp314t-manylinux_x86_64, runner: ubuntu-24.04 }
          - { wheel: cp314t-manylinux_aarch64, runner: ubuntu-24.04-arm }
          - { wheel: cp314t-macosx_arm64, runner: macos-15 }
          - { wheel: cp314t-win_amd64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel~=4.4"
      - run: python -m cibuildwheel --only ${{ matrix.wheel }} --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.wheel }}
          path: dist/*.whl
