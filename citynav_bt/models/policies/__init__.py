"""Networks that choose actions or waypoints from what the drone sees, and their files."""
