"""The best model whose C fits into so many bytes."""
