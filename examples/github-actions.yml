# Copy to .github/workflows/ufo.yml. Runs a CMake project's tests under ufo and shows the findings
# in code scanning. Set the repository variable UFO_GIT_URL to where you keep ufo's source.
name: ufo
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  ufo:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - name: Install ufo
        env:
          UFO_GIT_URL: ${{ vars.UFO_GIT_URL }}
        run: |
          git clone --depth 1 "$UFO_GIT_URL" "$RUNNER_TEMP/ufo-source"
          make -C "$RUNNER_TEMP/ufo-source" install PREFIX="$RUNNER_TEMP/ufo"
          echo "$RUNNER_TEMP/ufo/bin" >>"$GITHUB_PATH"

      - name: Build
        run: |
          CC=ufo-cc CXX=ufo-c++ cmake -S . -B build
          cmake --build build -j "$(nproc)"

      - name: Check
        run: ufo run --sarif ufo.sarif -- ctest --test-dir build --output-on-failure

      # A finding fails the step above, and is just what must be uploaded.
      - name: Upload findings
        if: ${{ !cancelled() && hashFiles('ufo.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ufo.sarif
          category: ufo
