/* A straight line across each gap; at the ends, the nearest reading. */
static void fill_gaps(double *steps, size_t n) {
    for (size_t c = 0; c < PATREC_INPUTS; c++) {
        double *channel = steps + c;
        for (size_t t = 0; t < n; t++) {
            size_t end = t;
            while (end < n && isnan(channel[end * PATREC_INPUTS])) end++;
            if (end == t) continue;
            if (t == 0 && end == n) break;
            double before = channel[(t > 0 ? t - 1 : end) * PATREC_INPUTS];
            double after = end < n ? channel[end * PATREC_INPUTS] : before;
            for (size_t gap = t; gap < end; gap++) {
                double along = (double)(gap - t + 1) / (double)(end - t + 1);
                channel[gap * PATREC_INPUTS] = before + along * (after - before);
            }
            t = end;
        }
    }
}

/* Also an overflow code that lies outside the channel's range in training. */
static int is_gap(double reading, size_t channel) {
    if (reading >= bounds[2 * channel] && reading <= bounds[2 * channel + 1]) return 0;
    for (size_t i = 0; i < COUNT(overflow_codes); i++)
        if (reading == overflow_codes[i]) return 1;
    return !isfinite(reading);
}

static void take_steps(const double *steps, size_t n, double *to) {
    for (size_t i = 0; i < n * PATREC_INPUTS; i++)
        to[i] = is_gap(steps[i], i % PATREC_INPUTS) ? NAN : steps[i];
    fill_gaps(to, n);
}

/* The sum over the ambient channels of slope times standardised weather. */
static double effect_of_weather(const double *step, const double *slopes) {
    double effect = 0;
    for (size_t a = 0; a < PATREC_INPUTS - SENSORS; a++) {
        double z = (step[ambient_places[a]] - ambient_means[a]) / ambient_scales[a];
        if (!isnan(z)) effect += limited(z, -5, 5) * slopes[a * SENSORS];
    }
    return effect;
}

/* What the sensors would have read in the mean weather of training. */
static void compensate(const double *steps, size_t n, double *x, double *scratch) {
    for (size_t t = 0; t < n; t++) {
        const double *step = steps + t * PATREC_INPUTS;
        for (size_t c = 0; c < SENSORS; c++)
            x[t * SENSORS + c] =
                step[sensor_places[c]] - effect_of_weather(step, ambient_levels + c);
    }
    double quiet = find_exposure(x, n, scratch).quiet;
    for (size_t c = 0; c < SENSORS; c++) {
        double baseline = baseline_of(x + c, quiet);
        for (size_t t = 0; t < n; t++) {
            double gain = effect_of_weather(steps + t * PATREC_INPUTS, ambient_gains + c);
            double *reading = x + t * SENSORS + c;
            *reading = baseline + (*reading - baseline) * exp(-limited(gain, -20, 20));
        }
    }
}

/* So that squares do not overflow. */
static void cut_to_size(double *x, size_t n) {
    for (size_t i = 0; i < n * SENSORS; i++) x[i] = limited(x[i], -1e30, 1e30);
}

/* A floor of NaN marks a signed channel, which stays as it is. */
static void take_logarithms(double *x, size_t n, const double *floors) {
    for (size_t i = 0; i < n * SENSORS; i++)
        if (!isnan(floors[i % SENSORS])) x[i] = log((x[i] < 0 ? 0 : x[i]) + floors[i % SENSORS]);
}

/* In blocks of eight and by halves, as NumPy adds. What is left of a flat channel depends on it. */
static double sum_pairwise(const double *x, size_t n) {
    struct {
        size_t first, count;
        double left;
        int has_left;
    } stack[8 * sizeof(size_t) - 6];
    size_t depth = 0, first = 0;
    for (;;) {
        double sum = 0, lanes[8] = {0};
        size_t t = 0;
        for (; n > 128; depth++) {
            size_t half = n / 2 - n / 2 % 8;
            stack[depth].first = first + half, stack[depth].count = n - half;
            stack[depth].left = 0, stack[depth].has_left = 0;
            n = half;
        }
        for (; t < n - n % 8; t++) lanes[t % 8] += x[(first + t) * SENSORS];
        sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
        sum += (lanes[4] + lanes[5]) + (lanes[6] + lanes[7]);
        for (; t < n; t++) sum += x[(first + t) * SENSORS];
        while (depth > 0 && stack[depth - 1].has_left) sum += stack[--depth].left;
        if (depth == 0) return sum;
        stack[depth - 1].left = sum, stack[depth - 1].has_left = 1;
        first = stack[depth - 1].first, n = stack[depth - 1].count;
    }
}

static void standardise(double *x, size_t n) {
    for (double *channel = x; channel < x + SENSORS; channel++) {
        double mean =
            (channel[0] + (n > 1 ? sum_pairwise(channel + SENSORS, n - 1) : 0)) / (double)n;
        double squares = 0;
        for (size_t t = 0; t < n; t++) {
            channel[t * SENSORS] -= mean;
            squares += channel[t * SENSORS] * channel[t * SENSORS];
        }
        double spread = sqrt(squares / (double)n);
        for (size_t t = 0; t < n && spread > 0; t++) channel[t * SENSORS] /= spread;
    }
}

static void take_changes(double *x, size_t n) {
    for (size_t i = n * SENSORS; i-- > 0;) x[i] -= x[i < SENSORS ? i : i - SENSORS];
}

typedef enum { DIFFERENCE, FRACTIONAL, LOG_RATIO } response_kind;

/* Each reading R against its baseline R0: R - R0, (R - R0)/R0 or ln(R/R0). */
static void take_responses(double *x, size_t n, response_kind kind, double *scratch) {
    double quiet = find_exposure(x, n, scratch).quiet;
    for (double *channel = x; channel < x + SENSORS; channel++) {
        double baseline = baseline_of(channel, quiet), low = channel[0], high = channel[0];
        if (isnan(baseline)) continue;
        for (size_t t = 0; t < n; t++) {
            low = smaller(low, channel[t * SENSORS]);
            high = larger(high, channel[t * SENSORS]);
        }
        double least = low > 0 || high < 0 ? 1e-9 : 1e-2;
        double size = larger(fabs(baseline), least * larger(high, -low));
        double divisor = kind == DIFFERENCE || size == 0 ? 1 : high < 0 ? -size : size;
        for (size_t t = 0; t < n; t++) {
            double response = (channel[t * SENSORS] - baseline) / divisor;
            channel[t * SENSORS] =
                kind == LOG_RATIO ? log1p(larger(response, least - 1)) : response;
        }
    }
}

/* Divide by the largest norm of a step. */
static void normalise(double *x, size_t n) {
    double largest = 0;
    for (size_t t = 0; t < n; t++) {
        double squares = 0;
        for (size_t i = t * SENSORS; i < (t + 1) * SENSORS; i++)
            if (!isnan(x[i])) squares += x[i] * x[i];
        largest = larger(largest, squares);
    }
    largest = sqrt(largest);
    for (size_t i = 0; i < n * SENSORS && largest > 0; i++) x[i] /= largest;
}
