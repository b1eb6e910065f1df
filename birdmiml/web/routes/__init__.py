"""The HTTP routes: one module for each screen, and one for media."""
