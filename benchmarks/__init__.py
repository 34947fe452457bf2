"""patrec beside its peers. docs/benchmarks.md has the method, the sources and the figures."""
