"""Moving sessions between machines, through a folder or over ssh."""
