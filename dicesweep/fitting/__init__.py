"""The two jobs of the engine: the profile fit of an observer, and the grid evidence of gambles."""
