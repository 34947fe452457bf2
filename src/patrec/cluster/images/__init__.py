"""Image segmentation. `segmentation` has the method; the other files serve it."""
