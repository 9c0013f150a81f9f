"""The sidecar file of embeddings."""
