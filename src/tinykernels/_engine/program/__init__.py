"""Programs: steps that call C kernels, and the memory that they use. Nothing here knows an op."""
