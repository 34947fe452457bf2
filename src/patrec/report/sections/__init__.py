"""The parts that several reports share. Each adds itself to a page where it applies."""
