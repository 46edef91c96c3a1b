# Copy this to .github/workflows/, and change the paths, the board and the limits. Each command exits
# with 0 only if the model passes, so they serve in any other CI too.
name: Model

on: [push, pull_request]

permissions:
  contents: read

jobs:
  model:
    runs-on: ubuntu-24.04 # TFLM's wheel, which verify calls, exists only for Linux x86-64
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install tinykernels, by the path of its wheel, since the name on PyPI is not ours
        run: pip install "$(ls wheels/tinykernels-*abi3-manylinux*x86_64.whl)[tflm]"
      - name: TFLM loads the model, and it fits the board
        run: tinykernels check model.tflite --board cortex-m4 --arena 64k
      - name: TFLM computes the same bits on the test data
        run: tinykernels verify model.tflite test
      - name: The device will be accurate enough, with a folder in test/ for each class
        run: tinykernels eval model.tflite test --labels labels.txt --min-accuracy 0.9
