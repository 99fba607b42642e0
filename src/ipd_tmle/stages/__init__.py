"""What the rules of the workflow call. It is the only code that reads and writes the pipeline's files."""
