"""What a launch did: a series against what its past and its controls foretold."""
