"""Finding damage in our files, and rescuing what a damaged archive still holds."""
