/* The header of the file in hand, and what has come below it. */
static struct {
    char pool[LONGEST_LINE + 24 * MOST_CELLS], *names[MOST_CELLS], is_input[MOST_CELLS];
    size_t index[2 * MOST_CELLS + 1]; /* a hash table of the names' places, counted from 1 */
    size_t n_names, n_headings, width, label, places[PATREC_INPUTS];
    size_t identifiers[MOST_CELLS], n_identifiers, n_above;
    uint64_t above[MOST_LINES + 2]; /* lines that come again where a logger starts anew */
    unsigned long n_rows, n_empty, summary_line;
    int is_row_held, is_body_begun;
} table;

#define NOWHERE ((size_t)-1)

/* Where a name's search starts in `table.index`. Names that differ only in case start together. */
static size_t home_of(const char *name) {
    size_t hash = 0;
    while (*name) hash = hash * 1000003 + (size_t)tolower((unsigned char)*name++);
    return hash * 2654435761u % COUNT(table.index);
}

/* Exactly so named, or else the only one that is so but for case. */
static size_t find_column(const char *wanted) {
    size_t found = NOWHERE, n_alike = 0;
    for (size_t at = home_of(wanted); table.index[at]; at = (at + 1) % COUNT(table.index)) {
        size_t i = table.index[at] - 1;
        if (!strcmp(table.names[i], wanted)) return i;
        if (same_but_for_case(table.names[i], wanted)) found = i, n_alike++;
    }
    return n_alike == 1 ? found : NOWHERE;
}

/* The cells in hand as names. An empty one is "column 3", and a repeated one "name (2)". */
static void take_names(void) {
    static unsigned long repeats[MOST_CELLS];
    char *to = table.pool;
    memset(table.index, 0, sizeof table.index);
    table.n_headings = table.n_names = in.n_cells;
    while (table.n_names && is_blank(in.cells[table.n_names - 1])) table.n_names--;
    for (size_t i = 0; i < table.n_names; i++) {
        const char *cell = trim(in.cells[i]);
        size_t twin = find_column(cell), at;
        table.names[i] = to;
        repeats[i] = 1;
        if (!*cell)
            to += sprintf(to, "column %lu", (unsigned long)i + 1) + 1;
        else if (twin != NOWHERE && !strcmp(table.names[twin], cell))
            to += sprintf(to, "%s (%lu)", cell, ++repeats[twin]) + 1;
        else
            to += sprintf(to, "%s", cell) + 1;
        for (at = home_of(table.names[i]); table.index[at];) at = (at + 1) % COUNT(table.index);
        table.index[at] = i + 1;
    }
}

/* How many of the model's columns the names in hand have. Exact names are taken first. */
static size_t match_names(void) {
    size_t n_found = 0;
    memset(table.is_input, 0, sizeof table.is_input);
    for (size_t i = 0; i < PATREC_INPUTS; i++) table.places[i] = NOWHERE;
    for (int must_be_exact = 1; must_be_exact >= 0; must_be_exact--) {
        for (size_t i = 0; i < PATREC_INPUTS; i++) {
            size_t place = find_column(patrec_input_names[i]);
            if (place == NOWHERE) place = find_column(columns[i].loose_name);
            if (place == NOWHERE || table.is_input[place]) continue;
            if (must_be_exact && strcmp(table.names[place], patrec_input_names[i])) continue;
            table.places[i] = place, table.is_input[place] = 1, n_found++;
        }
    }
    return n_found;
}

static void find_label(void) {
    const char *const names[] = {label_name, "label", "class"};
    table.label = NOWHERE;
    for (size_t i = 0; i < COUNT(names) && table.label == NOWHERE; i++)
        if (find_column(names[i]) != NOWHERE && !table.is_input[find_column(names[i])])
            table.label = find_column(names[i]);
}

static size_t count_numbers(void) {
    size_t count = 0;
    for (size_t i = 0; i < in.n_cells; i++) count += (size_t)is_number(in.cells[i]);
    return count;
}

/* A model whose columns had no names takes a header of as many words, the label's aside. */
static int match_by_position(void) {
    find_label();
    if (!BY_POSITION || count_numbers() || table.n_names != PATREC_INPUTS + (table.label != NOWHERE))
        return 0;
    for (size_t i = 0; i < PATREC_INPUTS; i++) table.is_input[table.places[i] = i + (i >= table.label)] = 1;
    note("columns are matched with the model's by position.");
    return 1;
}

/* Try each separator on the line in hand, and leave it cut by the one that finds most names. */
static size_t try_as_header(void) {
    const char *from = in.text + (is_comment(in.text) ? strspn(in.text, "#") : 0);
    size_t most_found = 0, most_cells = 0;
    char best = 0;
    for (const char *separator = ",;\t| "; *separator; separator++) {
        splitting result = split(from, *separator);
        while (result == OPEN_QUOTE && from == in.text && *separator != ' ' && continue_row())
            result = split(from, *separator);
        if (result == TOO_WIDE && *separator != ' ') in.separator = *separator, split_row();
        if (result != WHOLE) continue;
        take_names();
        size_t found = match_names(), cells = *separator == ' ' && most_cells > 1 ? 0 : in.n_cells;
        if (!best || found > most_found || (found == most_found && cells > most_cells))
            best = *separator, most_found = found, most_cells = cells;
    }
    in.separator = best ? best : ',';
    if (best) split(from, best);
    else in.n_cells = 0;
    take_names();
    return match_names();
}

/* Pass over titles and comments to the line that names the model's columns. */
static void read_header(void) {
    size_t most = 0, missing = 0;
    unsigned long likeliest = 0;
    int is_foreign = 0;
    memset(&seen, 0, sizeof seen);
    table.n_rows = table.n_empty = table.summary_line = table.n_above = table.width = 0;
    table.is_row_held = table.is_body_begun = 0;
    for (in.separator = 0; table.n_above < MOST_LINES && next_line(); in.separator = 0) {
        size_t found = try_as_header();
        table.above[table.n_above++] = fingerprint(in.text);
        if (found == PATREC_INPUTS || (!found && !is_comment(in.text) && match_by_position())) {
            require_utf8(in.text);
            find_label();
            if (table.n_above > 1) note("skipped the text above this line, which is the header.");
            return;
        }
        if (!likeliest || found > most) {
            for (missing = 0; table.places[missing] != NOWHERE;) missing++;
            most = found, likeliest = in.line, is_foreign = !is_utf8(in.text);
        }
        if (!is_comment(in.text) && in.n_cells >= PATREC_INPUTS && 2 * count_numbers() > in.n_cells)
            break; /* data */
    }
    in.line = likeliest;
    if (!likeliest) fail("has no data rows. Export the data again.");
    fail("has no column \"%.60s\", which the model was trained on. %s", patrec_input_names[missing],
         is_foreign ? "Save the file as UTF-8 CSV."
         : most     ? "Add or rename the column."
                    : "Start the file with a header that names the columns.");
}

static int is_letter_or_digit(char c) { return (unsigned char)c >= 0x80 || isalnum((unsigned char)c); }

/* The rest of a name after one of these words and perhaps a mark, or NULL. */
static const char *after_word(const char *name, const char *word) {
    for (; *word; name++, word++)
        if (tolower((unsigned char)*name) != *word) return NULL;
    return name + (*name && !is_letter_or_digit(*name));
}

static int has_id_name(const char *name) {
    static const char *const whole[] = {"file", "row", "sample", "frame", "seq", "counter", "index",
                                        "name", "unnamed:0", "unnamed: 0", NULL};
    static const char *const endings[] = {"id", "uuid", "idx", "serial", "no.", "nr", "nr.", "#", NULL};
    static const char *const counted[] = {"row", "sample", "serial", "run", "frame"};
    static const char *const numbers[] = {"no", "num", "number", "index", NULL};
    const char *rest = after_word(name, "file");
    if (is_among(name, whole, 1) || !strcmp(name, "No") || (rest && same_but_for_case(rest, "name")))
        return 1;
    for (size_t i = 0; i < COUNT(counted); i++)
        if ((rest = after_word(name, counted[i])) && is_among(rest, numbers, 1)) return 1;
    for (rest = name; *rest; rest++) {
        if ((rest == name || !is_letter_or_digit(rest[-1])) && is_among(rest, endings, 1)) return 1;
        if (islower((unsigned char)*rest) && (!strcmp(rest + 1, "Id") || !strcmp(rest + 1, "ID")))
            return 1;
        if (!strcmp(rest, "\xe7\xbc\x96\xe5\x8f\xb7") || !strcmp(rest, "\xe5\xba\x8f\xe5\x8f\xb7"))
            return 1;
    }
    return 0;
}

/* The columns that name the samples, and so go before each answer. */
static void find_identifiers(const char *but) {
    table.n_identifiers = 0;
    for (size_t i = 0; i < table.n_names; i++) {
        const char *name = table.names[i];
        if (i != table.label && strcmp(name, but) && !table.is_input[i] &&
            (is_among(name, identifier_names, 0) || has_id_name(name)))
            table.identifiers[table.n_identifiers++] = i;
    }
}

static void put_header(void) {
    for (size_t i = 0; i < table.n_identifiers; i++) {
        const char *name = table.names[table.identifiers[i]];
        char renamed[200];
        if (is_among(name, output_names, 0)) sprintf(renamed, "%.180s (input)", name), name = renamed;
        put_text(name, ",");
    }
    for (const char *const *name = output_names; *name; name++) put_text(*name, name[1] ? "," : "\n");
}

static const char *identifier(size_t i) {
    require_utf8(in.cells[table.identifiers[i]]);
    return in.cells[table.identifiers[i]];
}

static int is_unit(const char *cell) {
    static const char *const units[] = {"ppm", "ppb", "ppt", "degC", "deg C", "a.u.", "count",
        "counts", "sec", "min", "rpm", "lx", "lux", NULL};
    static const char *const prefixed[] = {"V", "A", "W", "K", "C", "F", "N", "S", "g", "m", "s", "l",
        "h", "Ohm", "ohm", "Ohms", "ohms", "Pa", "Hz", "bar", "dB", "\xce\xa9", "\xe2\x84\xa6", NULL};
    size_t prefix = starts_with(cell, "\xc2\xb5") || starts_with(cell, "\xce\xbc") ? 2 : 0;
    if (!*cell || is_no_number(cell)) return 0;
    if (strchr("pnumchkKMG", *cell)) prefix = 1;
    return strchr("[(%$", *cell) || starts_with(cell, "\xc2\xb0") || is_among(cell, units, 0) ||
           (isalpha((unsigned char)*cell) && strchr(cell, '/') && strlen(cell) < 10) ||
           is_among(cell, prefixed, 0) || is_among(cell + prefix, prefixed, 0);
}

/* A row such as "V,V,ppm", "-,-,-" or "---,---" right below the header. */
static int is_units(void) {
    int has_unit = 0, has_only_dashes = COUNT(categories) == 1, is_rule = 1;
    for (size_t i = 0; i < in.n_cells; i++) {
        const char *cell = in.cells[i];
        has_only_dashes &= !*cell || !strcmp(cell, "-");
        is_rule &= !*cell || (strspn(cell, "-=:+ ") == strlen(cell) && strlen(cell) >= 3);
    }
    for (size_t i = 0; i < PATREC_INPUTS; i++) {
        if (columns[i].n_categories || table.places[i] >= in.n_cells) continue;
        const char *cell = trim(in.cells[table.places[i]]);
        if (!is_unit(cell) && strpbrk(cell, "0123456789")) return 0;
        if (find_column(cell) != NOWHERE && !is_unit(cell)) return 0;
        has_unit |= is_unit(cell) && find_column(cell) == NOWHERE;
    }
    return has_unit || has_only_dashes || is_rule;
}

static void check_width(void) {
    size_t count = table.n_names, n = in.n_cells;
    if (!table.width) table.width = n;
    /* Where rows end in a separator, one that lacks a cell has as many as there are names. */
    size_t lacks_cell = n == count && count < table.width && !*in.cells[n - 1];
    int is_long = 0;
    for (size_t i = table.n_headings; i < n; i++) is_long |= !is_blank(in.cells[i]);
    if (n < count || lacks_cell || is_long)
        fail("has %lu cells where the table has %lu columns. %s", (unsigned long)(n - lacks_cell),
             (unsigned long)count,
             is_long ? "Put quotes around a cell that holds the separator, or remove the line."
                     : "It may be cut off: complete it or remove it.");
}

/* Cut up the next line that holds a sample. Rows of bare separators on the way are counted. */
static int next_filled_row(void) {
    static const char *const summaries[] = {"total", "totals", "total:", "grand total", "sum", "mean",
        "average", "\xe5\x90\x88\xe8\xae\xa1", "\xe6\x80\xbb\xe8\xae\xa1", NULL};
    while (next_line()) {
        size_t above = 0, filled = 0;
        if (is_comment(in.text)) continue;
        split_row();
        while (filled < in.n_cells && is_blank(in.cells[filled])) filled++;
        if (filled == in.n_cells) {
            /* With nothing but features in a file, such a row is a sample without values. */
            table.n_empty += table.n_names == PATREC_INPUTS && in.n_cells >= table.n_names;
            continue;
        }
        uint64_t print = fingerprint(in.text);
        while (above < table.n_above && table.above[above] != print) above++;
        if (above < table.n_above) continue;
        if (!table.is_body_begun++ && is_units()) {
            table.above[table.n_above++] = print;
            note("skipped as a row of units.");
            continue;
        }
        check_width();
        table.is_body_begun = 1;
        if (is_among(in.cells[0], summaries, 1)) table.summary_line = table.summary_line ? 1 : in.line;
        else if (table.summary_line) table.summary_line = 1;
        return 1;
    }
    if (table.n_empty > 1) table.n_empty = 0; /* a spreadsheet's padding */
    in.line = table.summary_line > 1 ? table.summary_line : 0;
    if (in.line && table.n_rows > 1) fail("starts a summary, not a sample. Remove it.");
    return 0;
}

/* The next sample's inputs, with its other cells left in hand. Gives 0 at the end of the file. */
static int next_row(double *inputs) {
    if (!table.is_row_held && !table.n_empty) table.is_row_held = next_filled_row();
    if (table.n_empty) {
        table.n_empty--;
        for (size_t i = 0; i < PATREC_INPUTS; i++) inputs[i] = NAN;
    } else if (table.is_row_held) {
        table.is_row_held = 0;
        read_inputs(table.places, inputs);
    } else {
        if (!table.n_rows) fail("has no data rows. Export the data again.");
        if ((in.line = seen.first_gap_line))
            note("gaps, overflow codes and new categories are treated as missing: %lu in all, the "
                 "first in column \"%.60s\".", seen.n_gaps, patrec_input_names[seen.first_gap_input]);
        if (in.file != stdin) fclose(in.file);
        return 0;
    }
    table.n_rows++;
    return 1;
}

/* The one file that the arguments may name. */
static const char *only_path(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-' && argv[1][1])) {
        fprintf(stderr, "Usage: %s [FILE.csv]\nWithout a file, it reads standard input.\n", argv[0]);
        exit(2);
    }
    return argc == 2 ? argv[1] : "-";
}

#define MOST_STEPS (4000000 / (PATREC_INPUTS + 6)) /* of a recording or a run */

static void require_room(size_t n_steps) {
    if (n_steps == MOST_STEPS)
        fail("is past the limit of %lu steps in one piece. Split the file, or raise MOST_STEPS.",
             (unsigned long)MOST_STEPS);
}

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
