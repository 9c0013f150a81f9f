"""What features ask of the archive. Every answer has passed the gate."""
