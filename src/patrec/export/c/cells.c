static size_t count_digits(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9') count++;
    return count;
}

/* A plain number, with a decimal point or comma. */
static int is_number(const char *c) {
    c += *c == '+' || *c == '-';
    size_t digits = count_digits(c);
    c += digits;
    if (*c == '.' || *c == ',') {
        digits += count_digits(++c);
        c += count_digits(c);
    }
    if (digits && (*c == 'e' || *c == 'E')) {
        c += 1 + (c[1] == '+' || c[1] == '-');
        if (!count_digits(c)) return 0;
        c += count_digits(c);
    }
    return digits && !*c;
}

/* Whether a number's mark may stand for decimals or for thousands, as in 1,234. */
static int is_ambiguous(const char *number) {
    number += *number == '+' || *number == '-';
    size_t digits = count_digits(number);
    return *number != '0' && digits >= 1 && digits <= 3 && strlen(number) == digits + 4 &&
           count_digits(number + digits + 1) == 3;
}

/* What spreadsheets, C libraries and microcontrollers print for no number. */
static int is_no_number(const char *cell) {
    return is_among(cell, gap_words, 0) || is_among(cell, no_numbers, 0) ||
           is_among(cell + (*cell == '+' || *cell == '-'), signed_no_numbers, 1);
}

/* 1, 0, or NaN for any other word. */
static double truth_of(const char *cell) {
    return is_among(cell, true_words, 1) ? 1 : is_among(cell, false_words, 1) ? 0 : NAN;
}

/* What the cells so far have shown, which later ones must not contradict. */
static struct {
    char decimal_mark, has_numbers[PATREC_INPUTS], has_truths[PATREC_INPUTS];
    int is_mark_proven;
    uint64_t spellings[COUNT(categories)];
    unsigned long n_gaps, first_gap_line;
    size_t first_gap_input;
} seen;

static double read_number(char *cell, size_t input) {
    const char *name = patrec_input_names[input];
    double value;
    if (is_number(cell)) {
        char *mark = strpbrk(cell, ".,");
        if (mark) {
            if (seen.decimal_mark && seen.decimal_mark != *mark)
                fail("column \"%.60s\" has \"%.60s\", but numbers before it have the decimal mark "
                     "\"%c\". Use one mark, and none for thousands.",
                     name, cell, seen.decimal_mark);
            seen.decimal_mark = *mark;
            seen.is_mark_proven |= *mark == '.' || in.separator == ';' || !is_ambiguous(cell);
            *mark = '.';
        }
        seen.has_numbers[input] = 1;
        value = strtod(cell, NULL);
    } else if (is_no_number(cell)) {
        return NAN;
    } else {
        seen.has_truths[input] = 1;
        value = truth_of(cell);
    }
    if (isnan(value) || (seen.has_numbers[input] && seen.has_truths[input]))
        fail("column \"%.60s\" holds numbers%s, but has \"%.60s\". Write a plain number such as "
             "1234.5, or empty the cell.",
             name, isnan(value) ? "" : " or else true and false", cell);
    for (size_t i = 0; i < COUNT(overflow_codes); i++) {
        if (value >= columns[input].low && value <= columns[input].high) break;
        if (value == overflow_codes[i]) return NAN;
    }
    return isinf(value) ? NAN : value;
}

/* The value that 1, 1.0 and TRUE share. 01 is a name. */
static double meaning_of(const char *cell) {
    int is_code = cell[0] == '0' && cell[1] && !cell[count_digits(cell)];
    return is_number(cell) && !is_code && !strchr(cell, ',') ? strtod(cell, NULL) : truth_of(cell);
}

/* The category's place, -1 for text that training did not have, or NaN for a gap. */
static double read_category(const char *cell, size_t input) {
    size_t first = columns[input].first_category, end = first + columns[input].n_categories;
    size_t found = first;
    if (is_among(cell, gap_words, 0)) return NAN;
    require_utf8(cell);
    while (found < end && strcmp(cell, categories[found].text) &&
           strcmp(cell, categories[found].loose))
        found++;
    if (found == end) {
        double meaning = meaning_of(cell);
        for (found = first; found < end && categories[found].meaning != meaning;) found++;
    }
    if (found == end) return -1;
    if (!isnan(categories[found].meaning)) {
        if (seen.spellings[found] && seen.spellings[found] != fingerprint(cell))
            fail("column \"%.60s\" has \"%.60s\", which a row above spells otherwise. Write it as "
                 "\"%.60s\" throughout.",
                 patrec_input_names[input], cell, categories[found].text);
        seen.spellings[found] = fingerprint(cell);
    }
    return (double)(found - first);
}

/* The inputs of the row in hand. */
static void read_inputs(const size_t *places, double *inputs) {
    for (size_t i = 0; i < PATREC_INPUTS; i++) {
        char *cell = trim(in.cells[places[i]]);
        int is_text = columns[i].n_categories > 0;
        inputs[i] = is_text ? read_category(cell, i) : read_number(cell, i);
        int is_gap = isnan(inputs[i]) ? !columns[i].had_gaps
                                      : is_text && inputs[i] < 0 && !columns[i].had_others;
        if (is_gap && !seen.n_gaps++) seen.first_gap_line = in.line, seen.first_gap_input = i;
    }
    if (seen.decimal_mark && !seen.is_mark_proven)
        fail("its commas may mark decimals or thousands. Write numbers like 1234.5, or use "
             "semicolons between cells with decimal commas.");
}

static int is_formula(const char *cell) {
    static const char *const starts[] = {"\t",           "\r",           "\xef\xbc\x9d",
                                         "\xef\xbc\x8b", "\xef\xbc\x8d", "\xef\xbc\xa0"};
    if (*cell && strchr("=+-@", *cell)) return cell[1] && !is_number(cell);
    for (size_t i = 0; i < COUNT(starts); i++)
        if (starts_with(cell, starts[i])) return 1;
    return 0;
}

/* A cell of CSV in which a spreadsheet finds nothing to run. */
static void put_text(const char *cell, const char *after) {
    int is_quoted = strpbrk(cell, ",\"\n\r") != NULL;
    if (is_quoted) putchar('"');
    if (is_formula(cell)) putchar('\'');
    for (; *cell; cell++) {
        if (*cell == '"') putchar('"');
        putchar(*cell);
    }
    if (is_quoted) putchar('"');
    fputs(after, stdout);
}

static void put_result(const patrec_result *result) {
    const char *best = patrec_class_names[result->best];
    put_text(result->status == PATREC_ACCEPTED ? best : "", ",");
    put_text(patrec_status_names[result->status], ",");
    put_text(best, ",");
    printf("%.6g,%.6g,%.6g\n", result->confidence, result->risk, result->typicality);
}

/* The exit status. */
static int finish(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return 0;
    fprintf(stderr, "Error: cannot write the result: %s.\n", strerror(errno));
    return 2;
}
