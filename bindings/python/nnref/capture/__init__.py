"""The nnref-capture command. Only its command line is a promised interface."""
