"""Pixel rectangles, and the page layout that the PNG renderer and index.html share."""

from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle in pixels, with the origin at the image's top left corner."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def is_empty(self) -> bool:
        return not (self.width and self.height)

    @property
    def slices(self) -> tuple[slice, slice]:
        """The row and column slices that index this box in an image array."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def add_margin(self, margin_px: int) -> "Box":
        """Return the box with each edge moved outwards by `margin_px`, which may be negative."""
        left, top, width, height = self
        return Box(left - margin_px, top - margin_px, width + 2 * margin_px, height + 2 * margin_px)

    def clip_to_bounds(self, bounds: "Box") -> "Box":
        """Return the intersection with `bounds`, which is empty if they do not overlap."""
        left, top = max(self.left, bounds.left), max(self.top, bounds.top)
        right, bottom = min(self.right, bounds.right), min(self.bottom, bounds.bottom)
        return Box(left, top, max(right - left, 0), max(bottom - top, 0))


WIDTH, HEIGHT = 1400, 600
PLOT = Box(left=64, top=48, width=1250, height=432)
