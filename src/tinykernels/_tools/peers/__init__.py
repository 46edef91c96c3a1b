"""TFLM and LiteRT: calling them, surviving their crashes, and racing them."""
