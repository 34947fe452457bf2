/* The time from 10% to 90% of the farthest move from `origin`, and the mean slope in it. */
static void transition(const double *smoothed, double start, double end, double origin,
                       double noise, double *envelope, double *out) {
    double low = 0, high = 0, lowest = value_at(smoothed, start) - origin, highest = lowest;
    size_t count = (size_t)(end - start) + 2;
    envelope[0] = 0;
    for (size_t step = 1; step < count; step++) {
        double move = value_at(smoothed, smaller(start + (double)step, end)) - origin;
        low = smaller(low, move), high = larger(high, move);
        lowest = smaller(lowest, move), highest = larger(highest, move);
        envelope[step] = larger(high, -low);
    }
    double size = larger(high, -low),
           trust = clear_of_noise(smaller(size, highest - lowest), noise);
    out[0] = out[1] = 0;
    if (trust == 0) return;
    size -= 1.5 * noise;
    double time = time_to_reach(envelope, count, (0.9 - 0.03) * size, (0.9 + 0.03) * size) -
                  time_to_reach(envelope, count, (0.1 - 0.03) * size, (0.1 + 0.03) * size);
    out[0] = trust * time;
    out[1] = trust * 0.8 * (high + low) / time;
}

/* The amplitudes of the four slowest cosines. */
static void slow_cosines(const double *trace, size_t n, double mean, const double *cosines,
                         double *out) {
    out[0] = out[1] = out[2] = out[3] = 0;
    for (size_t t = 0; t < n; t++) {
        double centred = trace[t] - mean, twice = 2 * cosines[t] * cosines[t] - 1;
        out[0] += centred * cosines[t];
        out[1] += centred * twice;
        out[2] += centred * cosines[t] * (2 * twice - 1);
        out[3] += centred * (2 * twice * twice - 1);
    }
    for (size_t order = 1; order <= 4; order++) out[order - 1] *= order < n ? 2 / (double)n : 0;
}

/* The extremes of the derivative's exponential moving average. */
static void steepest(const double *trace, size_t n, double rate, double *out) {
    double average = 0;
    out[0] = out[1] = 0;
    for (size_t t = 1; t < n; t++) {
        average = (1 - rate) * average + rate * (trace[t] - trace[t - 1]);
        if (fabs(average) <= 1e-200) average = 0;
        out[0] = larger(out[0], average), out[1] = smaller(out[1], average);
    }
}

/* For each channel: baseline, mean, steady, peak, range, area, final, noise, the rise's and the
 * recovery's time and slope, four cosines, and a maximum and a minimum for each rate. */
static void response_shapes(const double *x, size_t n, const double *rates, size_t n_rates,
                            double *scratch, double *out) {
    exposure when = find_exposure(x, n, scratch);
    double *trace = scratch, *sums = trace + n + 2, *smoothed = sums + n + 2;
    double *envelope = smoothed + n + 2, *cosines = envelope + n + 2, length = (double)n;
    double before = larger(when.start - 1, 0), turn = larger(when.end - 1, 0);
    double lasting = when.end - when.start;
    size_t width = 16 + 2 * n_rates;
    for (size_t t = 0; t < n; t++) cosines[t] = cos(PI * ((double)t + 0.5) / length);
    for (size_t c = 0; c < SENSORS; c++, out += width) {
        if (isnan(x[c])) {
            for (size_t i = 0; i < width; i++) out[i] = NAN;
            continue;
        }
        take_trace(x + c, n, trace, sums);
        noise_levels noise = smooth(trace, sums, n, smoothed);
        double baseline = mean_between(sums, 0, when.quiet), mean = sums[n] / length;
        double low = 0, high = 0;
        for (size_t t = 0; t < n; t++) {
            low = smaller(low, smoothed[t] - baseline);
            high = larger(high, smoothed[t] - baseline);
        }
        out[0] = x[c] + baseline;
        out[1] = x[c] + mean;
        out[2] = mean_between(sums, when.end - 0.2 * lasting, when.end) - baseline;
        out[3] = high + low;
        out[4] = high - low;
        out[5] = (mean_between(sums, when.start, when.end) - baseline) * lasting;
        out[6] = mean_between(sums, 0.95 * length, length) - baseline;
        out[7] = noise.before;
        transition(smoothed, before, turn, baseline, noise.after, envelope, out + 8);
        transition(smoothed, turn, length - 1, value_at(smoothed, turn), noise.after, envelope,
                   out + 10);
        slow_cosines(trace, n, mean, cosines, out + 12);
        for (size_t r = 0; r < n_rates; r++) steepest(trace, n, rates[r], out + 16 + 2 * r);
    }
}

/* Once R0 is subtracted, each channel's first feature is only rounding noise. NaN stays NaN. */
static void zero_baselines(double *features, size_t count) {
    for (size_t i = 0; i < count; i += count / SENSORS) features[i] *= 0;
}

/* The sum of a trace up to the end of one of `count` equal stretches. */
static double sum_to_edge(const double *trace, const double *sums, size_t n, size_t edge,
                          size_t count) {
    double time = edge == count ? (double)n : (double)edge * ((double)n / (double)count);
    size_t step = (size_t)time < n ? (size_t)time : n - 1;
    return sums[step + 1] - ((double)step + 1 - time) * trace[step];
}

/* The means of `count` equal stretches of a channel. */
static void segment_means(const double *channel, size_t n, size_t count, double *scratch,
                          double *out) {
    double *trace = scratch, *sums = trace + n + 2;
    take_trace(channel, n, trace, sums);
    for (size_t i = 0; i < count; i++) {
        double sum =
            sum_to_edge(trace, sums, n, i + 1, count) - sum_to_edge(trace, sums, n, i, count);
        out[i] = channel[0] + sum * ((double)count / (double)n);
    }
}

static void waveforms(const double *x, size_t n, size_t points, double *scratch, double *out) {
    for (size_t c = 0; c < SENSORS; c++) segment_means(x + c, n, points, scratch, out + c * points);
}

static void sift_down(double *heap, size_t root, size_t n) {
    double value = heap[root];
    for (size_t child; (child = 2 * root + 1) < n; root = child) {
        if (child + 1 < n && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= value) break;
        heap[root] = heap[child];
    }
    heap[root] = value;
}

/* Not qsort, which may allocate. */
static void heap_sort(double *values, size_t n) {
    for (size_t root = n / 2; root-- > 0;) sift_down(values, root, n);
    while (n-- > 1) {
        double largest = values[0];
        values[0] = values[n];
        values[n] = largest;
        sift_down(values, 0, n);
    }
}

/* For each channel: the mean, the 5% and 95% levels, and the first and last eighth. */
static void levels(const double *x, size_t n, double *scratch, double *out) {
    for (size_t c = 0; c < SENSORS; c++, out += 5) {
        double eighths[8];
        segment_means(x + c, n, 1, scratch, out);
        segment_means(x + c, n, 8, scratch, eighths);
        for (size_t t = 0; t < n; t++) scratch[t] = x[t * SENSORS + c];
        heap_sort(scratch, n);
        out[1] = scratch[(n - 1) / 20];
        out[2] = scratch[n - 1 - (n - 1) / 20];
        out[3] = eighths[0];
        out[4] = eighths[7];
    }
}

/* Stockham's transform of n complex numbers, by the prime factors of n. It gives `x` or `y`. */
static double *fourier(double *x, double *y, size_t n, const double *turns) {
    for (size_t done = 1, left = n, radix = 2; left > 1; done *= radix) {
        while (left % radix) radix++;
        left /= radix;
        for (size_t line = 0; line < done * radix; line++) {
            for (size_t k = 0; k < left; k++) {
                const double *from = x + 2 * (line % done * radix * left + k);
                double real = 0, imaginary = 0;
                for (size_t q = 0, turn = 0; q < radix; q++) {
                    const double *a = from + 2 * q * left, *w = turns + 2 * turn;
                    real += a[0] * w[0] - a[1] * w[1];
                    imaginary += a[0] * w[1] + a[1] * w[0];
                    if ((turn += line * left) >= n) turn -= n;
                }
                y[2 * (line * left + k)] = real;
                y[2 * (line * left + k) + 1] = imaginary;
            }
        }
        double *spare = x;
        x = y, y = spare;
    }
    return x;
}

/* For each channel: the logarithm of the power in each band, under a Hann window. */
static void spectra(const double *x, size_t n, const double *edges, size_t n_bands,
                    const double *floors, double *scratch, double *out) {
    double *turns = scratch, *signal = turns + 2 * n, *spare = signal + 2 * n, length = (double)n;
    for (size_t t = 0; t < n; t++) {
        turns[2 * t] = cos(2 * PI * (double)t / length);
        turns[2 * t + 1] = -sin(2 * PI * (double)t / length);
    }
    for (size_t c = 0; c < SENSORS; c++) {
        double weights = 0, squares = 0, mean = 0;
        for (size_t t = 0; t < n; t++) {
            double sine = sin(PI * ((double)t + 0.5) / length), window = spare[t] = sine * sine;
            weights += window, squares += window * window;
            mean += window * (x[t * SENSORS + c] - x[c]);
        }
        for (size_t t = 0; t < n; t++) {
            signal[2 * t] = (x[t * SENSORS + c] - x[c] - mean / weights) * spare[t];
            signal[2 * t + 1] = 0;
        }
        const double *lines = fourier(signal, spare, n, turns);
        for (size_t band = 0; band < n_bands; band++) {
            double power = 0;
            for (size_t k = 0; k <= n / 2; k++) {
                double low = limited(((double)k - 0.5) / length, edges[band], edges[band + 1]);
                double high = limited(((double)k + 0.5) / length, edges[band], edges[band + 1]);
                power += (lines[2 * k] * lines[2 * k] + lines[2 * k + 1] * lines[2 * k + 1]) *
                         (high - low);
            }
            *out++ = log(power * 2 / squares + floors[c]);
        }
    }
}

/* Banks of 32 filters with 9 taps and 4 biases each. */
typedef struct {
    size_t n_features, n_banks, shortest, longest;
    const double *origins, *scales;
    const int8_t *mixtures, *taps;
    const int32_t *layout; /* for each bank: dilation, radius, and whether it is padded */
    const float *biases;
} convolutions;

/* A bank's signed sum of channels, averaged over its radius. In float, as in training. */
static void mix_channels(const double *x, size_t n, const int8_t *mixture, size_t radius,
                         double *mixed, double *sums) {
    sums[0] = 0;
    for (size_t t = 0; t < n; t++) {
        float sum = 0;
        for (size_t c = 0; c < SENSORS; c++)
            if (mixture[c]) sum += (float)mixture[c] * (float)x[t * SENSORS + c];
        mixed[t] = (double)sum;
        sums[t + 1] = sums[t] + mixed[t];
    }
    for (size_t t = 0; t < n && radius; t++) {
        size_t start = t > radius ? t - radius : 0, end = n - t > radius ? t + radius + 1 : n;
        mixed[t] = (sums[end] - sums[start]) / (double)(end - start);
    }
}

/* The share of steps at which each filter of a bank exceeds each of its biases. */
static void count_exceedances(const convolutions *all, size_t bank, const double *x, size_t n,
                              double *scratch, float *shares) {
    const int32_t *layout = all->layout + 3 * bank;
    const int8_t *taps = all->taps + bank * 9 * 32;
    const float *biases = all->biases + bank * 128;
    size_t dilation = (size_t)layout[0] < n ? (size_t)layout[0] : n;
    size_t radius = (size_t)layout[1] < n ? (size_t)layout[1] : n;
    size_t reach = 4 * dilation, margin = layout[2] ? 0 : reach < n / 4 ? reach : n / 4;
    size_t stride = 1 + (radius / 2 < n / 128 ? radius / 2 : n / 128), counted = 0;
    mix_channels(x, n, all->mixtures + bank * SENSORS, radius, scratch, scratch + n);
    for (size_t i = 0; i < 128; i++) shares[i] = 0;
    for (size_t t = margin; t < n - margin; t += stride, counted++) {
        float outputs[32] = {0};
        for (size_t tap = 0; tap < 9; tap++) {
            size_t at = t + tap * dilation;
            if (at < reach || at - reach >= n) continue;
            float reading = (float)scratch[at - reach];
            for (size_t f = 0; f < 32; f++) outputs[f] += (float)taps[tap * 32 + f] * reading;
        }
        for (size_t i = 0; i < 128; i += 32)
            for (size_t f = 0; f < 32; f++) shares[i + f] += (float)(outputs[f] > biases[i + f]);
    }
    for (size_t i = 0; i < 128; i++) shares[i] *= isnan(scratch[0]) ? NAN : 1 / (float)counted;
}

/* Each bank gives an equal part of the features. The recording is scaled in place. */
static void convolve(double *x, size_t n, convolutions banks, double *scratch, double *out) {
    const convolutions *all = &banks;
    size_t per_bank = (all->n_features + all->n_banks - 1) / all->n_banks;
    double shown = limited((double)n, (double)all->shortest, (double)all->longest);
    float shares[128], filled = (float)(shown / (double)all->longest);
    for (size_t i = 0; i < n * SENSORS; i++)
        x[i] = limited((x[i] - all->origins[i % SENSORS]) / all->scales[i % SENSORS], -1e12, 1e12);
    for (size_t i = 0; i < all->n_features; i++) {
        size_t bank = i / per_bank, place = i % per_bank;
        if (place == 0) count_exceedances(all, bank, x, n, scratch, shares);
        float feature = shares[place], in_silence = (float)(all->biases[bank * 128 + place] < 0);
        if (all->shortest < all->longest) feature = (feature - in_silence) * filled + in_silence;
        out[i] = (double)feature;
    }
}
