"""Okabe and Ito's colours, each with its own marker, so that no figure rests on hue alone."""

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "plus", "hex")
DASHES = ("solid", "dashed", "dotted", "dotdash", "dashdot", "solid", "dashed")
