int main(int argc, char **argv) {
    static double inputs[PATREC_INPUTS], work[PATREC_WORK];
    patrec_result result;
    open_input(only_path(argc, argv));
    read_header();
    find_identifiers("");
    while (!ferror(stdout) && next_row(inputs)) {
        if (table.n_rows == 1) put_header();
        patrec_decide(inputs, work, &result);
        for (size_t i = 0; i < table.n_identifiers; i++) identifier(i);
        for (size_t i = 0; i < table.n_identifiers; i++) put_text(identifier(i), ",");
        put_result(&result);
    }
    return finish();
}
