"""The faults of each kernel library, read in its source. A build picks those that it has."""
