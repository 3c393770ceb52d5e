"""Records made up from what a model's graph says about its features."""
