"""Draws a linkage."""


def draw_linkage(canvas, mode): ...
