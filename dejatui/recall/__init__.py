"""What an agent is told of earlier sessions, whether it asks or not."""
