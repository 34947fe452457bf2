"""The parts of `BiomimeticCover`: link a class's samples, find the radii, and keep the result."""
