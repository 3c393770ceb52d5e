"""Reading, building and rewriting .tflite files, without a runtime."""
