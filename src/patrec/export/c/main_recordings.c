#define MOST_RECORDINGS 100000 /* in one file */

/* The column that tells the recordings of a long table apart, if there is one. */
static size_t find_recording_column(const char *wanted) {
    static const char *const endings[] = {"",    "id",     "no",   "no.",   "nr", "nr.",
                                          "num", "number", "name", "index", NULL};
    if (wanted && (find_column(wanted) == NOWHERE || table.is_input[find_column(wanted)]))
        fail("has no column \"%.60s\" beside the channels. Check --recording.", wanted);
    if (wanted) return find_column(wanted);
    size_t own = *trained_recording_name ? find_column(trained_recording_name) : NOWHERE;
    if (own != NOWHERE && !table.is_input[own]) return own;
    for (size_t i = 0; i < table.n_names; i++) {
        const char *rest = after_word(table.names[i], "recording");
        if (rest && is_among(rest, endings, 1) && !table.is_input[i]) return i;
    }
    return NOWHERE;
}

/* The fingerprint of a cell without its outer spaces, which stays as it is; 0 if it is blank. */
static uint64_t print_of_cell(size_t column) {
    static char copy[LONGEST_LINE + 1];
    const char *cell = trim(strcpy(copy, in.cells[column]));
    return *cell ? fingerprint(cell) : 0;
}

static void require_new_recording(uint64_t print, size_t n_recordings) {
    static uint64_t known[2 * MOST_RECORDINGS];
    size_t place = (size_t)(print % COUNT(known));
    if (n_recordings == 0) memset(known, 0, sizeof known);
    if (n_recordings == MOST_RECORDINGS)
        fail("is past the limit of %lu recordings. Split the file.",
             (unsigned long)MOST_RECORDINGS);
    for (; known[place]; place = (place + 1) % COUNT(known))
        if (known[place] == print)
            fail("goes back to an earlier recording. Keep the rows of each recording together.");
    known[place] = print;
}

/* All files must have the same identifier columns, as they share one header. */
static void put_header_once(int has_file) {
    static uint64_t first;
    uint64_t print = 1 + (uint64_t)has_file;
    for (size_t i = 0; i < table.n_identifiers; i++)
        print = 31 * print + fingerprint(table.names[table.identifiers[i]]);
    if (first && first != print)
        fail("has other identifier columns than the files before it. Give it by itself.");
    if (!first) fputs(has_file ? "file," : "", stdout), put_header();
    first = print;
}

/* The identifiers of the recording in hand. */
static struct {
    char text[2 * LONGEST_LINE];
    const char *cells[MOST_CELLS];
    size_t size;
} own;

/* A long table names a recording in its first row. A file of its own may do so in any. */
static void keep_own_identifiers(size_t step, int is_long) {
    if (step == 0) own.size = 0;
    for (size_t i = 0; i < table.n_identifiers; i++) {
        if (step > 0 && (is_long || *own.cells[i])) continue;
        const char *cell = identifier(i);
        if (!is_long) cell = trim(in.cells[table.identifiers[i]]);
        if (strlen(cell) >= sizeof own.text - own.size)
            fail("has too long identifiers. Shorten them.");
        own.cells[i] = *cell ? strcpy(own.text + own.size, cell) : "";
        if (*cell) own.size += strlen(cell) + 1;
    }
}

static void answer(const char *file, double *steps, size_t n) {
    static double work[PATREC_WORK(MOST_STEPS)];
    patrec_result result;
    put_header_once(file != NULL);
    if (!patrec_decide(steps, n, work, &result))
        note("a recording is too short or lacks a channel, and is answered as unknown.");
    if (file) put_text(file, ",");
    for (size_t i = 0; i < table.n_identifiers; i++) put_text(own.cells[i], ",");
    put_result(&result);
}

static void answer_file(const char *path, const char *recording_name) {
    static double inputs[PATREC_INPUTS], steps[MOST_STEPS * PATREC_INPUTS];
    size_t n = 0, n_recordings = 0;
    uint64_t recording = 0, label = 0;
    open_input(path);
    read_header();
    size_t column = find_recording_column(recording_name);
    find_identifiers(column == NOWHERE ? "file" : "");
    while (next_row(inputs)) {
        if (column != NOWHERE && (!recording || print_of_cell(column) != recording)) {
            if (!(recording = print_of_cell(column)))
                fail("has no \"%.60s\". Give every row the name of its recording.",
                     table.names[column]);
            require_new_recording(recording, n_recordings++);
            if (n) answer(NULL, steps, n);
            n = 0, label = 0;
        }
        if (table.label != NOWHERE && print_of_cell(table.label)) {
            if (label && label != print_of_cell(table.label))
                fail("has another class than the steps above. "
                     "Say with --recording which column tells the recordings apart.");
            label = print_of_cell(table.label);
        }
        require_room(n);
        keep_own_identifiers(n, column != NOWHERE);
        memcpy(steps + n++ * PATREC_INPUTS, inputs, sizeof inputs);
    }
    in.line = 0;
    while (starts_with(path, "./")) path += 2;
    answer(column == NOWHERE ? path : NULL, steps, n);
}

int main(int argc, char **argv) {
    int first = argc > 2 && !strcmp(argv[1], "--recording") ? 3 : 1;
    for (int i = first; i < argc; i++) {
        if (argv[i][0] != '-' || !argv[i][1]) continue;
        fprintf(stderr, "Usage: %s [--recording COLUMN] [FILE.csv ...]\n", argv[0]);
        return 2;
    }
    if (first >= argc) answer_file("-", first > 1 ? argv[2] : NULL);
    for (int i = first; i < argc; i++) answer_file(argv[i], first > 1 ? argv[2] : NULL);
    return finish();
}
