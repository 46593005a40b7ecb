"""What is told of a run and of the last publishes."""
