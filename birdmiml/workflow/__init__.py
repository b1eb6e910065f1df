"""One module for each command, which calls the lower layers in order and logs messages."""
