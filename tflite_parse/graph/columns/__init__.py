"""Works out what a graph's tensors mean as steps over each record's lists; see docs/design.md."""
