"""A small made-up history, for trying the program."""
