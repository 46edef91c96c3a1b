"""The audio front end, and the tables and nodes that it shares with `tinykernels.signal`."""
