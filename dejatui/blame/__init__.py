"""Which sessions changed a file, and why."""
