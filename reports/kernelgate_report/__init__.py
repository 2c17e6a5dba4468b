"""Draws the site of `kernelgate report` from the data that the program hands over."""
