"""The archive's side of sync: sessions on their way to and from other machines."""
