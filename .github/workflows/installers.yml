name: Installers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.edition }}, ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        # An application needs the C library that it was built on, so Linux is the oldest that Qt's wheels allow.
        system: [ubuntu-22.04, windows-2025, macos-15]
        edition: [clinic, full]
    env:
      EDITION: ${{ matrix.edition }}
      EXTRAS: ${{ matrix.edition == 'full' && 'package,train' || 'package' }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Install Qt's libraries and a display
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends fonts-dejavu-core imagemagick x11-utils xvfb xauth \
            libcups2 libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libxkbcommon-x11-0 libx11-xcb1 \
            libwayland-{client0,cursor0,egl1} \
            libxcb-{cursor0,glx0,icccm4,image0,keysyms1,randr0,render-util0,shape0,sync1,util1,xfixes0,xkb1}
      - name: Make room for CUDA
        if: runner.os == 'Linux' && matrix.edition == 'full'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - name: Install Inno Setup
        if: runner.os == 'Windows'
        run: choco upgrade innosetup --yes --no-progress
      - name: Install torch for CUDA, which PyPI lacks for Windows
        if: runner.os == 'Windows' && matrix.edition == 'full'
        run: python -m pip install "torch<2.15" torchvision --index-url https://download.pytorch.org/whl/cu130

      - name: Install vfdesk
        run: python -m pip install --no-cache-dir --editable ".[$EXTRAS]"
      - name: Build
        run: python packaging/build_installers.py "$EDITION"
      - name: Install, use, upgrade and remove each installer
        run: |
          shopt -s nullglob
          display=()
          if [ "$RUNNER_OS" = Linux ]; then display=(xvfb-run -a -s "-screen 0 1366x768x24"); fi
          for installer in dist/*.{deb,tar.gz,exe,dmg}; do
            "${display[@]}" python packaging/smoke_test.py "$installer"
          done

      - uses: actions/upload-artifact@v4
        with:
          name: vfdesk-${{ matrix.edition }}-${{ matrix.system }}
          path: dist/
          compression-level: 0
          if-no-files-found: error
