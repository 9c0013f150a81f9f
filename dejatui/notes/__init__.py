"""Notes: personal ones in the archive, the team's in the repository, and deja's, read as one."""
