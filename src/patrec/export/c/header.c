/* The header of the file in hand, and what has come below it. */
static struct {
    char pool[LONGEST_LINE + 24 * MOST_CELLS], *names[MOST_CELLS], is_input[MOST_CELLS];
    size_t index[2 * MOST_CELLS + 1]; /* a hash table of the names' places, counted from 1 */
    size_t n_names, n_headings, width, label, places[PATREC_INPUTS];
    size_t identifiers[MOST_CELLS], n_identifiers, n_above;
    uint64_t above[MOST_LINES + 2]; /* lines that come again where a logger starts anew */
    unsigned long n_rows, n_empty;
    unsigned long summary_line; /* of a last row such as "Total"; 1 once that proved no summary */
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
        if (!*cell) to += sprintf(to, "column %lu", (unsigned long)i + 1) + 1;
        else if (twin != NOWHERE && !strcmp(table.names[twin], cell))
            to += sprintf(to, "%s (%lu)", cell, ++repeats[twin]) + 1;
        else to += sprintf(to, "%s", cell) + 1;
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
    if (!BY_POSITION || count_numbers() ||
        table.n_names != PATREC_INPUTS + (table.label != NOWHERE))
        return 0;
    for (size_t i = 0; i < PATREC_INPUTS; i++)
        table.is_input[table.places[i] = i + (i >= table.label)] = 1;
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
