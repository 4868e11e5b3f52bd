"""A diagram as one interactive web page that needs nothing from outside."""

from circuitnet.diagrams.page.document import page

__all__ = ["page"]
