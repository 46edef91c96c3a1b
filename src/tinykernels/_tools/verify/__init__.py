"""Comparisons with TFLM, LiteRT and boards, and the per-tensor answers that they rest on."""
