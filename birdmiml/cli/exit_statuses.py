"""The exit statuses of every command, other than 0 for success."""

# The command finished, but some audio file is damaged or failed.
EXIT_FILE_ERRORS = 1
# The command stopped with an error message.
EXIT_ERROR = 2
# The command received a keyboard interrupt.
EXIT_INTERRUPTED = 130
