"""From the bytes of a live stream to decisions."""
