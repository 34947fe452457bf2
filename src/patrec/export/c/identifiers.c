static int is_letter_or_digit(char c) {
    return (unsigned char)c >= 0x80 || isalnum((unsigned char)c);
}

/* The rest of a name after one of these words and perhaps a mark, or NULL. */
static const char *after_word(const char *name, const char *word) {
    for (; *word; name++, word++)
        if (tolower((unsigned char)*name) != *word) return NULL;
    return name + (*name && !is_letter_or_digit(*name));
}

static int has_id_name(const char *name) {
    static const char *const whole[] = {"file",      "row",        "sample", "frame",
                                        "seq",       "counter",    "index",  "name",
                                        "unnamed:0", "unnamed: 0", NULL};
    static const char *const endings[] = {"id", "uuid", "idx", "serial", "no.",
                                          "nr", "nr.",  "#",   NULL};
    static const char *const counted[] = {"row", "sample", "serial", "run", "frame"};
    static const char *const numbers[] = {"no", "num", "number", "index", NULL};
    const char *rest = after_word(name, "file");
    if (is_among(name, whole, 1) || !strcmp(name, "No") ||
        (rest && same_but_for_case(rest, "name")))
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
        if (is_among(name, output_names, 0))
            sprintf(renamed, "%.180s (input)", name), name = renamed;
        put_text(name, ",");
    }
    for (const char *const *name = output_names; *name; name++)
        put_text(*name, name[1] ? "," : "\n");
}

static const char *identifier(size_t i) {
    require_utf8(in.cells[table.identifiers[i]]);
    return in.cells[table.identifiers[i]];
}
