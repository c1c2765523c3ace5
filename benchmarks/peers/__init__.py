"""What a fair user of each peer would write. It runs in the peers' own environment."""
