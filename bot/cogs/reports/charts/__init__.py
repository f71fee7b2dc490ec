"""Charts. Each has an opaque dark background, so that it is legible in Discord's light and dark themes.

Discord scales an image down to about 300 pixels of height, so no chart is much taller than it is wide.
"""
