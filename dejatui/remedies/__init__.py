"""What worked before: what followed an error, and which commands did a job."""
