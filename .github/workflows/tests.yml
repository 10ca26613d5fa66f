name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tox:
    runs-on: ubuntu-latest
    container:
      image: debian:bookworm # it packages every LLVM release that the tests use
      options: --init # the tests kill workers, whose orphans someone must reap
    timeout-minutes: 60
    steps:
      - name: Install LLVM, a browser and tox
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git tox \
            llvm-13 llvm-14 llvm-15 llvm-16 llvm-19 llvm-22 clang-22 rustc chromium chromium-driver
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: tox
