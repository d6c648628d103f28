# NOT YET RUN. actionlint accepts this file, but no runner has executed it, so expect its first run to find faults.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  desktop:
    name: Desktop VS Code on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm run package

      - name: Run the in-host suite in desktop VS Code
        run: ${{ runner.os == 'Linux' && 'xvfb-run --auto-servernum' || '' }} npm run test:desktop

      - name: Install the command from a tarball, and use its tools
        run: |
          npm pack
          npm install --global ./berth-*.tgz
          cd examples/sample-workspace
          berth call grep '{"pattern":"FREE_SHIPPING_FROM"}' | grep src/cart.js
          berth call write '{"path":"new file.txt","content":"ahoy"}'
          berth call bash '{"command":"cat \"new file.txt\""}' | grep ahoy
          berth ext check "$(berth ext new hello)"

  everything:
    name: .ci/run
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - name: Let bubblewrap make user namespaces on this runner
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update && sudo apt-get install --yes jq bubblewrap socat
      - run: .ci/run --no-protocol
      - run: npm run package -- --target all
      - uses: actions/upload-artifact@v4
        with:
          name: vsix
          path: dist/berth-*.vsix
