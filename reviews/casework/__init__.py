"""The review queue, and a review's path from findings to approval."""
