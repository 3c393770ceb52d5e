from tflite_parse.cli import main

main()
