static int is_unit(const char *cell) {
    size_t prefix = starts_with(cell, "\xc2\xb5") || starts_with(cell, "\xce\xbc") ? 2 : 0;
    if (!*cell || is_no_number(cell)) return 0;
    if (strchr("pnumchkKMG", *cell)) prefix = 1;
    return strchr("[(%$", *cell) || starts_with(cell, "\xc2\xb0") ||
           is_among(cell, plain_units, 0) ||
           (isalpha((unsigned char)*cell) && strchr(cell, '/') && strlen(cell) < 10) ||
           is_among(cell, prefixed_units, 0) || is_among(cell + prefix, prefixed_units, 0);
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
        if (is_among(in.cells[0], summary_words, 1))
            table.summary_line = table.summary_line ? 1 : in.line;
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
                 "first in column \"%.60s\".",
                 seen.n_gaps, patrec_input_names[seen.first_gap_input]);
        if (in.file != stdin) fclose(in.file);
        return 0;
    }
    table.n_rows++;
    return 1;
}

/* The one file that the arguments may name. */
static const char *only_path(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-' && argv[1][1])) {
        fprintf(stderr, "Usage: %s [FILE.csv]\nWithout a file, it reads standard input.\n",
                argv[0]);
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
