"""What shuts a worker in. It imports nothing else of ours but the limits."""
