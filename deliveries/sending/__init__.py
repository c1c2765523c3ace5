"""The worker's loops, which claim rows, call their provider and store the results."""
