"""Arrays in, arrays out: the few compiled loops that carry every method.

Read them in this order:

- `compiling`, `pool`: how a kernel is compiled, and how it is spread over the cores.
- `aside`: how a long library call is kept from holding up Ctrl-C.
- `workers`, `local_workers`, `crew`: a Dask cluster, and how tasks are spread over it.
- `vector`: a SIMD type for Numba, which by itself vectorises neither `exp` nor `argmax`.
- `tiles`: the one inner loop, six points against a panel of points.
- `neighbours`, `hull`, `gram`: reductions over those tiles.
- `gathering`, `assigning`, `partition`, `regrouping`: the steps of C-means.
- `powers`, `memberships`: those of fuzzy C-means.
- `scanning`, `spanning`, `merging`, `chaining`, `numbering`: linkages, one merge at a time.
- `condensing`: the table of distances that some of those need.
- `outsiders`, `bridging`, `pairing`: single and Ward linkage, many merges at a time.
- `smo`, `svm`: the support vector solver and its driver.
- `transposing`, `gaussian`, `planes`: rows side by side, and quadratic or linear functions of them.
- `posteriors`, `moments`, `left_out`: the rest of the Gaussian classifier.
- `windows`, `mixture`: Parzen sums, and the steps of EM.
- `trees`, `growing`: using a forest, and making one.
- `layers`, `backpropagation`, `feedforward`: dense layers, their training, and their answers.
- `hebbian`, `competing`, `relaxing`: the steps of a single layer, a map, and a Hopfield network.
- `subset_plan`, `subset_terms`, `subset_votes`, `subset_gaussians`: many column subsets at once.
- `branching`, `contingency`: the best subset, and columns that matter only together.
- `cells`, `touring`: distances to segments and triangles, and a short path through samples.
- `discerning`: the entropies that guide a greedy reduct.
- `profiles`, `correcting`: a string's probability under a grammar, and its cheapest correction.

A compiled function is serial, releases the GIL and allocates nothing: its Python driver cuts the
work into blocks of a fixed size and hands it scratch arrays. So results never depend on the number
of threads, and Ctrl-C is seen between blocks.
"""
