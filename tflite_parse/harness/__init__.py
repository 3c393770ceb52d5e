"""Running, checking and describing models on files of records. The CLI is its interface."""
