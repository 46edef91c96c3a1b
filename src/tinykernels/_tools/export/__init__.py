"""What goes to a board, or is drawn of one: C++ source with a self-test, and the memory map."""
