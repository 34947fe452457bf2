/* NaN stays NaN. */
static double limited(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

#define PI 3.14159265358979323846

static double ramp(double value, double low, double high) {
    return value <= low ? 0 : value >= high ? 1 : (value - low) / (high - low);
}

/* 0 for a swing that noise alone would make, rising to 1 for one that it would not. */
static double clear_of_noise(double size, double noise) { return ramp(size, 5 * noise, 9 * noise); }

/* One channel less its first value, and the running sums of that. */
static void take_trace(const double *channel, size_t n, double *trace, double *sums) {
    sums[0] = 0;
    for (size_t t = 0; t < n; t++) {
        trace[t] = channel[t * SENSORS] - channel[0];
        sums[t + 1] = sums[t] + trace[t];
    }
    sums[n + 1] = sums[n];
}

static double value_at(const double *trace, double time) {
    size_t whole = (size_t)time;
    return trace[whole] + (time - (double)whole) * (trace[whole + 1] - trace[whole]);
}

static double mean_between(const double *sums, double start, double end) {
    return (value_at(sums, end) - value_at(sums, start)) / (end - start);
}

typedef struct {
    double before, after, roughness;
} noise_levels;

/* A moving average as wide as the noise calls for. */
static noise_levels smooth(const double *trace, const double *sums, size_t n, double *smoothed) {
    double low = 0, high = 0, bends = 0, squares = 0, width = 1, length = (double)n;
    double count = larger(length - 2, 1);
    noise_levels noise;
    for (size_t t = 1; t < n; t++) {
        low = smaller(low, trace[t]);
        high = larger(high, trace[t]);
        if (t > 1) {
            double bend = trace[t] - 2 * trace[t - 1] + trace[t - 2];
            bends += fabs(bend);
            squares += bend * bend;
        }
    }
    noise.before = bends / count / sqrt(12 / PI);
    if (high > low) {
        double excess = noise.before / (0.015 * (high - low));
        width = larger(1, smaller(excess * excess, length / 8));
    }
    for (size_t t = 0; t < n; t++) {
        double start = larger((double)t + 0.5 - width / 2, 0);
        double end = smaller((double)t + 0.5 + width / 2, length);
        smoothed[t] = width == 1 ? trace[t] : mean_between(sums, start, end);
    }
    smoothed[n] = smoothed[n - 1];
    noise.after = noise.before / sqrt(width);
    noise.roughness = sqrt(squares / count / 6);
    return noise;
}

/* The steps that a trace which never falls takes to reach a level, averaged over a band. */
static double time_to_reach(const double *envelope, size_t n, double low, double high) {
    double time = 0;
    for (size_t t = 0; t + 1 < n && envelope[t] < high; t++) {
        double before = envelope[t], after = envelope[t + 1];
        if (after <= low) {
            time += 1;
        } else if (after == before) {
            time += (high - before) / (high - low);
        } else {
            double enters = larger(before, low), leaves = smaller(after, high);
            double inside = (leaves - enters) * (high - (enters + leaves) / 2) / (high - low);
            time += (enters - before + inside) / (after - before);
        }
    }
    return time;
}

/* The mean of -ln(1 - level) over a band. */
static double first_order_time(double low, double high) {
    return 1 + ((1 - high) * log(1 - high) - (1 - low) * log(1 - low)) / (high - low);
}

/* When a move of this size set off, going back along a first-order curve. */
static double setting_off(const double *envelope, size_t n, double size) {
    double first = first_order_time(0.15, 0.35), second = first_order_time(0.35, 0.55);
    double early = time_to_reach(envelope, n, 0.15 * size, 0.35 * size);
    double late = time_to_reach(envelope, n, 0.35 * size, 0.55 * size);
    return early - first / (second - first) * (late - early);
}

/* The channels turned so that they rise, brought to one size and added. Gives how clear it is. */
static double sum_activity(const double *x, size_t n, double *scratch, double *activity) {
    double *trace = scratch, *sums = trace + n + 2, *smoothed = sums + n + 2, presence = 0;
    for (size_t t = 0; t < n; t++) activity[t] = 0;
    for (size_t c = 0; c < SENSORS; c++) {
        if (isnan(x[c])) continue;
        take_trace(x + c, n, trace, sums);
        noise_levels noise = smooth(trace, sums, n, smoothed);
        double first = smoothed[0], low = first, high = first;
        for (size_t t = 0; t < n; t++) {
            low = smaller(low, smoothed[t]);
            high = larger(high, smoothed[t]);
        }
        if (high <= low) continue;
        double side = (high + low - 2 * first) / (high - low);
        double shaped = clear_of_noise(high - low, noise.after) * ramp(fabs(side), 0.1, 0.6);
        double rough = 30 * noise.roughness / (high - low);
        double weight = shaped * side / (high - low) / (1 + rough * rough);
        presence = larger(presence, shaped);
        for (size_t t = 0; t < n; t++) activity[t] += weight * (smoothed[t] - first);
    }
    return presence;
}

/* In fractional steps: the end of the baseline, and the start and end of the exposure. */
typedef struct {
    double quiet, start, end;
} exposure;

static exposure find_exposure(const double *x, size_t n, double *scratch) {
    double *envelope = scratch, *activity = scratch + 3 * (n + 2), length = (double)n, peak = 0;
    double presence = sum_activity(x, n, scratch, activity), start = 0, end = length;
    exposure found;
    for (size_t t = 0; t < n; t++) envelope[t] = peak = larger(peak, activity[t]);
    if (peak > 0) {
        double top = time_to_reach(envelope, n, 0.9 * peak, peak), highest = activity[n - 1];
        double fall = peak - highest, recovers = presence * ramp(fall / peak, 0.1, 0.25);
        start = presence * larger(setting_off(envelope, n, peak) + 0.5, 0);
        if (recovers > 0) {
            for (size_t t = n; t-- > 0;) {
                highest = larger(highest, activity[t]);
                envelope[t] = peak - highest;
            }
            end -= recovers * (length - larger(setting_off(envelope, n, fall), top) - 0.5);
        }
    }
    found.start = smaller(start, length - 1);
    found.end = limited(end, found.start + 1, length);
    found.quiet = larger(0.9 * found.start, limited(length / 20, 1, 3));
    return found;
}

/* The mean of a channel's first steps, the last of which may count in part. */
static double baseline_of(const double *channel, double quiet) {
    double sum = 0;
    for (size_t t = 0; (double)t < quiet; t++)
        sum += (channel[t * SENSORS] - channel[0]) * smaller(quiet - (double)t, 1);
    return channel[0] + sum / quiet;
}
