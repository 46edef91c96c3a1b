"""What the "litert" target adds to TFLM's ops. No other target imports this package."""
