"""What a report measures beyond the scores, each within a fixed amount of work."""
