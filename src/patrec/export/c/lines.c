#define LONGEST_LINE (65536 + 64 * PATREC_INPUTS) /* bytes in a row */

#define MOST_CELLS (4096 + 2 * PATREC_INPUTS) /* in a row */

#define MOST_LINES 200 /* above the header, and within a row whose cells hold line breaks */

/* The file in hand, and its row in hand: as it was written, and cut into cells. */
static struct {
    FILE *file;
    const char *name;
    unsigned long line, lines_read;
    char text[LONGEST_LINE + 1], pool[LONGEST_LINE + 2], *cells[MOST_CELLS];
    size_t length, n_cells;
    char separator;
    int after_return;
} in;

/* What the file holds must not steer the terminal. */
static void tell(const char *kind, const char *format, va_list details) {
    char message[600];
    int used =
        snprintf(message, 300, in.line ? "%.200s, line %lu: " : "%.200s: ", in.name, in.line);
    vsnprintf(message + used, 300, format, details);
    for (char *c = message; *c; c++) {
        if ((unsigned char)*c == 0xc2 && ((unsigned char)c[1] & 0xe0) == 0x80) c[0] = c[1] = '?';
        if ((unsigned char)*c < ' ' || *c == 0x7f) *c = '?';
    }
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", kind, message);
}

static void fail(const char *format, ...) {
    va_list details;
    va_start(details, format);
    tell("Error", format, details);
    va_end(details);
    exit(2);
}

static void note(const char *format, ...) {
    va_list details;
    va_start(details, format);
    tell("Note", format, details);
    va_end(details);
}

static void open_input(const char *path) {
    in.name = strcmp(path, "-") ? path : "standard input";
    in.line = in.lines_read = 0;
    in.after_return = 0;
    in.file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!in.file) fail("cannot be opened: %s. Check the name.", strerror(errno));
}

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void append(int c) {
    if (in.length == LONGEST_LINE)
        fail("is longer than the limit of %lu bytes. Check the line ends, or raise LONGEST_LINE.",
             (unsigned long)LONGEST_LINE);
    in.text[in.length++] = (char)c;
    /* A byte order mark. Files that were joined may have one each. */
    if (c == 0xbf && in.length >= 3 && !memcmp(in.text + in.length - 3, "\xef\xbb", 2))
        in.length -= 3;
}

/* Add a line to the text in hand. It ends in LF, CRLF or CR. Gives 0 at the end of the file. */
static int append_line(void) {
    int c = getc(in.file);
    if (c == '\n' && in.after_return) c = getc(in.file);
    if (c == EOF && !ferror(in.file)) return 0;
    for (; c != EOF && c != '\n' && c != '\r'; c = getc(in.file)) {
        if (c == 0) fail("holds a zero byte, as UTF-16 and binary files do. Save it as UTF-8 CSV.");
        if (c == 0x1b) fail("holds a terminal's colour codes. Remove them, or use patrec predict.");
        append(c);
    }
    if (ferror(in.file)) fail("cannot be read: %s. Name a CSV file.", strerror(errno));
    in.after_return = c == '\r';
    in.text[in.length] = 0;
    in.lines_read++;
    return 1;
}

static int is_comment(const char *line) {
    return (line[0] == '#' && strchr(" \t#", line[1])) || starts_with(line, "```");
}

/* The next line that is not blank. */
static int next_line(void) {
    do {
        in.length = 0;
        in.line = in.lines_read + 1;
        if (!append_line()) return 0;
    } while (!in.text[strspn(in.text, in.separator == '\t' ? " " : " \t")]);
    return 1;
}

typedef enum { WHOLE, OPEN_QUOTE, STRAY_QUOTE, TOO_WIDE } splitting;

/* Cut a text into cells. A separator of ' ' stands for any run of spaces and tabs. */
static splitting split(const char *from, char separator) {
    const char *blanks = separator == ' ' ? " \t" : " ";
    char *to = in.pool, ends[3] = {separator, separator == ' ' ? '\t' : 0, 0};
    for (in.n_cells = 0;; from++) {
        from += strspn(from, blanks);
        if (separator == ' ' && !*from) return WHOLE;
        if (in.n_cells == MOST_CELLS) return TOO_WIDE;
        in.cells[in.n_cells++] = to;
        if (*from == '"') {
            for (from++; *from != '"' || *++from == '"'; *to++ = *from++)
                if (!*from) return OPEN_QUOTE;
            if (separator != ' ') from += strspn(from, " ");
            if (!strchr(ends, *from)) return STRAY_QUOTE;
        } else {
            while (*from && *from != ends[0] && *from != ends[1]) *to++ = *from++;
        }
        *to++ = 0;
        if (!*from) return WHOLE;
    }
}

/* Draw the further lines of a quoted cell. */
static int continue_row(void) {
    append('\n');
    return in.lines_read - in.line < MOST_LINES && append_line();
}

static void split_row(void) {
    splitting result;
    while ((result = split(in.text, in.separator)) == OPEN_QUOTE && continue_row()) continue;
    if (result == TOO_WIDE)
        fail("has more than the limit of %lu cells. Leave out columns, or raise MOST_CELLS.",
             (unsigned long)MOST_CELLS);
    if (result != WHOLE)
        fail("a quoted cell does not end where it should. "
             "Close the quote, and write a quote inside a cell as \"\".");
}

/* The size in bytes of the white space that a text starts with, if any. */
static size_t space_at(const char *text) {
    if ((unsigned char)*text < 0x80) return *text == ' ' || (*text >= '\t' && *text <= '\r');
    for (size_t i = 0; wide_spaces[i]; i++)
        if (starts_with(text, wide_spaces[i])) return strlen(wide_spaces[i]);
    return 0;
}

static char *trim(char *cell) {
    size_t size;
    while ((size = space_at(cell))) cell += size;
    char *end = cell;
    for (char *c = cell; *c; c += size ? size : 1)
        if (!(size = space_at(c))) end = c + 1;
    *end = 0;
    return cell;
}

static int is_blank(const char *cell) {
    while (space_at(cell)) cell += space_at(cell);
    return !*cell;
}

static int same_but_for_case(const char *a, const char *b) {
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b)) a++, b++;
    return !*a && !*b;
}

/* Whether a text is among the words, which end in NULL. */
static int is_among(const char *text, const char *const *words, int in_any_case) {
    for (; *words; words++)
        if (in_any_case ? same_but_for_case(text, *words) : !strcmp(text, *words)) return 1;
    return 0;
}

static int is_utf8(const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        int more = *c < 0x80   ? 0
                   : *c < 0xc2 ? -1
                   : *c < 0xe0 ? 1
                   : *c < 0xf0 ? 2
                   : *c < 0xf5 ? 3
                               : -1;
        for (c++; more > 0 && (*c & 0xc0) == 0x80; more--) c++;
        if (more) return 0;
    }
    return 1;
}

static void require_utf8(const char *text) {
    if (!is_utf8(text)) fail("is not in UTF-8. Save the file as UTF-8 CSV.");
}

/* FNV-1a, to know a text again without keeping it. Never 0. */
static uint64_t fingerprint(const char *text) {
    uint64_t hash = UINT64_C(14695981039346656037);
    while (*text) hash = (hash ^ (unsigned char)*text++) * UINT64_C(1099511628211);
    return hash ? hash : 1;
}
