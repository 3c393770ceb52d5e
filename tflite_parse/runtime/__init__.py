"""Running models on LiteRT: Model, the resolver and the ops written in Python."""
