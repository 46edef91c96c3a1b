"""The ops of TFLM's signal library."""
