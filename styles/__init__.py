"""A stylesheet per screen, shipped as `dejatui.styles`."""
