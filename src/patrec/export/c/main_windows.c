/* Identifiers that wait for their answers, one after another. */
static struct {
    char text[LONGEST_LINE + 64 * MOST_STEPS];
    size_t n_kept, n_put;
} waiting;

static void keep_identifiers(void) {
    if (waiting.n_put == waiting.n_kept) waiting.n_put = waiting.n_kept = 0;
    for (size_t i = 0; i < table.n_identifiers; i++) {
        size_t size = strlen(identifier(i)) + 1;
        if (size > sizeof waiting.text - waiting.n_kept)
            fail("is past the limit of %lu bytes of identifiers in one piece. Split the file.",
                 (unsigned long)sizeof waiting.text);
        memcpy(waiting.text + waiting.n_kept, identifier(i), size);
        waiting.n_kept += size;
    }
}

static void put_kept_identifiers(void) {
    for (size_t i = 0; i < table.n_identifiers; i++) {
        put_text(waiting.text + waiting.n_put, ",");
        waiting.n_put += strlen(waiting.text + waiting.n_put) + 1;
    }
}

/* Each row of a run gets the answer of the first window that reaches it. */
static void answer_run(double *steps, size_t n) {
    static double work[PATREC_WORK(PATREC_WINDOW)];
    static char has_readings[MOST_STEPS];
    size_t size = n < PATREC_WINDOW ? n : PATREC_WINDOW, row = 0;
    patrec_result result;
    for (size_t t = 0; t < n; t++) {
        has_readings[t] = 0;
        for (size_t c = 0; c < PATREC_INPUTS; c++)
            if (!isnan(steps[t * PATREC_INPUTS + c])) has_readings[t] = 1;
    }
    patrec_fill_gaps(steps, n);
    for (size_t start = 0; row < n; start += PATREC_STEP) {
        size_t n_read = 0;
        if (start > n - size) start = n - size;
        for (size_t t = start; t < start + size; t++) n_read += (size_t)has_readings[t];
        patrec_decide(steps + start * PATREC_INPUTS, 2 * n_read < PATREC_WINDOW ? 0 : size, work,
                      &result);
        for (; row < start + size; row++) put_kept_identifiers(), put_result(&result);
    }
}

int main(int argc, char **argv) {
    static double inputs[PATREC_INPUTS], steps[MOST_STEPS * PATREC_INPUTS];
    size_t n = 0, group;
    uint64_t run = 0;
    open_input(only_path(argc, argv));
    read_header();
    find_identifiers("");
    group = find_column(group_name);
    if (group != NOWHERE && (strcmp(table.names[group], group_name) || table.is_input[group]))
        group = NOWHERE;
    while (!ferror(stdout) && next_row(inputs)) {
        if (table.n_rows == 1) put_header();
        if (group != NOWHERE && run != fingerprint(in.cells[group])) {
            answer_run(steps, n);
            n = 0, run = fingerprint(in.cells[group]);
        }
        require_room(n);
        keep_identifiers();
        memcpy(steps + n++ * PATREC_INPUTS, inputs, sizeof inputs);
    }
    answer_run(steps, n);
    return finish();
}
