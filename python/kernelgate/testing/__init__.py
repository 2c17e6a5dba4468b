"""The pytest plugin's part inside `kernelgate exec`."""
