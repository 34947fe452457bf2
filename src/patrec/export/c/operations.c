/* The next word of the step in hand, which is a count. */
static size_t next_count(machine *m) { return (size_t)*m->next++; }

/* The next word of the step in hand, which is an operand. */
static vector next_vector(machine *m) {
    uint32_t word = *m->next++;
    return vector_at(m, word);
}

static const double *next_doubles(machine *m) { return (const double *)next_vector(m).start; }

static size_t place_at(const vector *v, size_t i) { return (size_t)at(v, i); }

static void each_element(machine *m, unsigned function, int n_operands) {
    vector a = next_vector(m), b = n_operands > 1 ? next_vector(m) : a;
    for (size_t i = 0; i < m->size; i++)
        m->out[i] = apply(function, at(&a, i * a.stride), at(&b, i * b.stride));
}

static void where(machine *m) {
    vector condition = next_vector(m), a = next_vector(m), b = next_vector(m);
    for (size_t i = 0; i < m->size; i++) {
        const vector *chosen = at(&condition, i * condition.stride) != 0 ? &a : &b;
        m->out[i] = at(chosen, i * chosen->stride);
    }
}

static void gather(machine *m) {
    vector x = next_vector(m), places = next_vector(m);
    for (size_t i = 0; i < m->size; i++) m->out[i] = at(&x, place_at(&places, i));
}

static void join(machine *m) {
    for (size_t done = 0; done < m->size;) {
        vector part = next_vector(m);
        size_t count = next_count(m);
        for (size_t i = 0; i < count; i++) m->out[done++] = at(&part, i);
    }
}

/* The sum, the least or the largest of each run. */
static void reduce(machine *m, unsigned function) {
    const double *x = next_doubles(m);
    size_t run = next_count(m);
    for (size_t i = 0; i < m->size; i++, x += run) {
        double result = x[0];
        for (size_t j = 1; j < run; j++) result = apply(function, result, x[j]);
        m->out[i] = result;
    }
}

static void argmax(machine *m) {
    const double *x = next_doubles(m);
    size_t run = next_count(m);
    for (size_t i = 0; i < m->size; i++, x += run) {
        size_t best = 0;
        for (size_t j = 1; j < run; j++)
            if (x[j] > x[best]) best = j;
        m->out[i] = (double)best;
    }
}

/* For each row of a matrix, the sum of TERM(entry, x). Two sums halve the wait for additions. */
#define OVER_ROWS(type, TERM)                                                                      \
    for (size_t i = 0; i < m->size; i++) {                                                         \
        const type *row = (const type *)matrix.start + i * width;                                  \
        double even = width % 2 ? TERM((double)row[width - 1], x[width - 1]) : 0, odd = 0;         \
        for (size_t j = 0; j + 1 < width; j += 2) {                                                \
            even += TERM((double)row[j], x[j]);                                                    \
            odd += TERM((double)row[j + 1], x[j + 1]);                                             \
        }                                                                                          \
        m->out[i] = even + odd;                                                                    \
    }

#define PRODUCT(a, b) ((a) * (b))

#define SQUARED_DIFFERENCE(a, b) (((a) - (b)) * ((a) - (b)))

static void dense(machine *m) {
    vector matrix = next_vector(m);
    const double *x = next_doubles(m);
    size_t width = next_count(m);
    DENSE_BY_TYPE
}

static void distances(machine *m) {
    vector matrix = next_vector(m);
    const double *x = next_doubles(m);
    size_t width = next_count(m);
    DISTANCES_BY_TYPE
}

#define OVER_ENTRIES(place_type, weight_type)                                                      \
    for (size_t i = 0, j = place_at(&starts, 0); i < m->size; i++) {                               \
        const place_type *place = (const place_type *)places.start;                                \
        const weight_type *weight = (const weight_type *)weights.start;                            \
        double sum = 0;                                                                            \
        for (size_t end = place_at(&starts, i + 1); j < end; j++)                                  \
            sum += (double)weight[j] * x[(size_t)place[j]];                                        \
        m->out[i] = sum;                                                                           \
    }

static void sparse(machine *m) {
    vector starts = next_vector(m), places = next_vector(m), weights = next_vector(m);
    const double *x = next_doubles(m);
    SPARSE_BY_TYPE
}

/* The places of the k smallest of x from `first` to before `end`. The earlier wins a tie. */
static SHARED void find_smallest(const double *x, size_t first, size_t end, size_t k,
                                 double *places) {
    double bar = NAN; /* the largest of those held, once there are k */
    for (size_t i = first, held = 0; i < end; i++) {
        if (x[i] >= bar) continue;
        size_t to = held < k ? held++ : k - 1;
        for (; to > 0 && x[i] < x[(size_t)places[to - 1]]; to--) places[to] = places[to - 1];
        places[to] = (double)i;
        if (held == k) bar = x[(size_t)places[k - 1]];
    }
}

static void smallest(machine *m) {
    const double *x = next_doubles(m);
    find_smallest(x, 0, next_count(m), m->size, m->out);
}

/* How many entries of an ascending table are less than each element. */
static void rank(machine *m) {
    vector entries = next_vector(m);
    const double *x = next_doubles(m);
    size_t count = next_count(m);
    for (size_t i = 0; i < m->size; i++) {
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (at(&entries, middle) < x[i]) low = middle + 1;
            else high = middle;
        }
        m->out[i] = (double)low;
    }
}

/* The squared distance from x to the local hull of each group's k nearest points. */
static void hull(machine *m) {
    vector points = next_vector(m), starts = next_vector(m);
    const double *x = next_doubles(m), *squares = next_doubles(m), ridge = *next_doubles(m);
    size_t width = next_count(m), k = next_count(m);
    double *nearest = m->scratch, *offsets = nearest + k, *products = offsets + k + 1;
    for (size_t group = 0; group < m->size; group++) {
        size_t first = place_at(&starts, group), end = place_at(&starts, group + 1);
        size_t n = end - first < k ? end - first : k, side = n + 1;
        double spread = 0;
        find_smallest(squares, first, end, n, nearest);
        for (size_t i = 0; i < side * side; i++) products[i] = 0;
        for (size_t j = 0; j < width; j++) {
            double sum = 0;
            for (size_t i = 0; i < n; i++) {
                offsets[i] = at(&points, (size_t)nearest[i] * width + j);
                sum += offsets[i] - offsets[0];
            }
            double mean = offsets[0] + sum / (double)n;
            offsets[n] = x[j];
            for (size_t i = 0; i < side; i++) {
                double offset = offsets[i] -= mean, *row = products + i * side;
                for (size_t c = 0; c <= i; c++) row[c] += offset * offsets[c];
            }
        }
        for (size_t i = 0; i < n; i++) spread += products[i * side + i];
        for (size_t j = 0; j < n; j++) {
            double inverse =
                1 / larger(products[j * side + j] + ridge * (spread / (double)n), 1e-300);
            for (size_t i = j + 1; i < side; i++) {
                double factor = (offsets[i] = products[i * side + j]) * inverse;
                for (size_t c = j + 1; c <= i; c++) products[i * side + c] -= factor * offsets[c];
            }
        }
        m->out[group] = larger(products[side * side - 1], 0);
    }
}

/* The sum over the trees of each class's share in the leaf that x reaches. */
static void trees(machine *m) {
    vector roots = next_vector(m), features = next_vector(m), thresholds = next_vector(m);
    vector rights = next_vector(m), classes = next_vector(m), shares = next_vector(m);
    const double *x = next_doubles(m);
    size_t n_trees = next_count(m);
    for (size_t i = 0; i < m->size; i++) m->out[i] = 0;
    for (size_t tree = 0; tree < n_trees; tree++) {
        size_t node = place_at(&roots, tree);
        double feature;
        while ((feature = at(&features, node)) >= 0)
            node = x[(size_t)feature] > at(&thresholds, node) ? place_at(&rights, node) : node + 1;
        for (size_t entry = place_at(&rights, node), end = entry + (size_t)-feature; entry < end;
             entry++)
            m->out[place_at(&classes, entry)] += at(&shares, entry);
    }
}

/* x, with each gap filled from the k nearest donors; or, given a draw, from one of them. */
static void fill(machine *m) {
    vector donors = next_vector(m);
    const double *x = next_doubles(m), *gaps = next_doubles(m), draw = *next_doubles(m);
    size_t n_donors = next_count(m), k = next_count(m), width = m->size, held = 0;
    double *rows = m->scratch, *squares = rows + k, n_gaps = 0;
    for (size_t j = 0; j < width; j++) m->out[j] = x[j], n_gaps += gaps[j];
    for (size_t row = 0; row < n_donors && n_gaps > 0; row++) {
        double square = 0;
        for (size_t j = 0; j < width; j++) {
            double value = at(&donors, row * width + j);
            if (gaps[j] == 0)
                square += isnan(value) ? x[j] * x[j] + 1 : (x[j] - value) * (x[j] - value);
        }
        if (held == k && square >= squares[k - 1]) continue;
        size_t to = held < k ? held++ : k - 1;
        for (; to > 0 && square < squares[to - 1]; to--)
            rows[to] = rows[to - 1], squares[to] = squares[to - 1];
        rows[to] = (double)row, squares[to] = square;
    }
    for (size_t i = 0; i < held && draw >= 0; i++) {
        size_t n_before = 0;
        for (size_t other = 0; other < k; other++) n_before += rows[other] < rows[i];
        if (n_before == (size_t)draw % k) rows[0] = rows[i], held = 1, i = k;
    }
    for (size_t j = 0; j < width; j++) {
        double sum = 0, count = 0;
        if (gaps[j] == 0) continue;
        for (size_t i = 0; i < held; i++) {
            double value = at(&donors, (size_t)rows[i] * width + j);
            if (!isnan(value)) sum += value, count++;
        }
        m->out[j] = sum / larger(count, 1);
    }
}

/* If the condition holds, the steps up to END_AVERAGE run several times; if not, never. */
static void average(machine *m) {
    vector condition = next_vector(m), otherwise = next_vector(m);
    size_t turn = next_count(m), n_words = next_count(m);
    int holds = at(&condition, 0) != 0;
    for (size_t i = 0; i < m->size; i++)
        m->out[i] = holds ? 0 : at(&otherwise, i * otherwise.stride);
    if (holds) m->work[turn] = (double)(m->turn = 0);
    else m->next += n_words;
}

static void end_average(machine *m) {
    vector x = next_vector(m);
    size_t turn = next_count(m), n_words = next_count(m), n_turns = next_count(m);
    int is_last = ++m->turn == n_turns;
    for (size_t i = 0; i < m->size; i++)
        m->out[i] = (m->out[i] + at(&x, i * x.stride)) / (is_last ? (double)n_turns : 1);
    if (!is_last) m->work[turn] = (double)m->turn, m->next -= n_words;
}
