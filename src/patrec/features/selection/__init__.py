"""The parts of `FeatureSelector`: judges that score subsets, and searches that ask them."""
