#include "kernels/linear/equation.h"

#include <string.h>

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/* Reads up to a comma, an arrow or the end. `ellipsis` is its position among the letters, or -1. */
static nn_status read_term(const char **text, nn_term *term, int *ellipsis, nn_error *error)
{
    *term = (nn_term){0};
    *ellipsis = -1;
    for (; **text && **text != ',' && **text != '-'; ++*text) {
        const char *letter = strchr(letters, **text);
        if (letter) {
            NN_CHECK(error, term->rank < NN_MAX_RANK, "a term of the equation is too long");
            term->label[term->rank++] = NN_MAX_RANK + (int)(letter - letters);
        } else if (**text != ' ') {
            NN_CHECK(error, *ellipsis < 0 && strncmp(*text, "...", 3) == 0,
                     "the equation cannot be read from \"%.20s\" on", *text);
            *ellipsis = term->rank;
            *text += 2;
        }
    }
    return NN_OK;
}

/* Ellipses align at their last axes. */
static nn_status spell_ellipsis(nn_term *term, int position, int axes, nn_error *error)
{
    NN_CHECK(error, term->rank + axes <= NN_MAX_RANK, "a term of the equation is too long");
    memmove(term->label + position + axes, term->label + position,
            (size_t)(term->rank - position) * sizeof *term->label);
    for (int d = 0; d < axes; d++)
        term->label[position + d] = NN_MAX_RANK - axes + d;
    term->rank += axes;
    return NN_OK;
}

static nn_status imply_output(const int *uses, nn_term *out, nn_error *error)
{
    *out = (nn_term){0};
    for (int label = 0; label < NN_LABELS; label++) {
        if (label < NN_MAX_RANK ? uses[label] == 0 : uses[label] != 1)
            continue;
        NN_CHECK(error, out->rank < NN_MAX_RANK, "the equation's output has too many axes");
        out->label[out->rank++] = label;
    }
    return NN_OK;
}

static nn_status read_output(const char *text, int *uses, nn_term *out, nn_error *error)
{
    int ellipsis, axes = 0;
    NN_TRY(read_term(&text, out, &ellipsis, error));
    NN_CHECK(error, !*text, "the equation goes on after its output");
    for (int label = 0; label < NN_MAX_RANK; label++)
        axes += uses[label] > 0;
    if (ellipsis >= 0)
        NN_TRY(spell_ellipsis(out, ellipsis, axes, error));
    for (int d = 0; d < out->rank; d++) {
        NN_CHECK(error, uses[out->label[d]] > 0,
                 "the equation's output repeats a letter, or has one that no input has");
        uses[out->label[d]] = 0;
    }
    return NN_OK;
}

nn_status nn_parse_equation(const char *text, const int *ranks, size_t count, nn_equation *equation,
                            nn_error *error)
{
    int uses[NN_LABELS] = {0};
    NN_CHECK(error, count <= NN_EINSUM_OPERANDS, "it has %zu inputs, and takes at most %d", count,
             NN_EINSUM_OPERANDS);
    for (size_t k = 0; k < count; k++) {
        nn_term *term = &equation->in[k];
        int ellipsis;
        NN_CHECK(error, k == 0 || *text == ',', "the equation has fewer terms than inputs");
        text += k > 0;
        NN_TRY(read_term(&text, term, &ellipsis, error));
        if (ellipsis >= 0 && ranks[k] > term->rank)
            NN_TRY(spell_ellipsis(term, ellipsis, ranks[k] - term->rank, error));
        NN_CHECK(error, term->rank == ranks[k],
                 "input %zu has rank %d, and its term has %d letters", k, ranks[k], term->rank);
        for (int d = 0; d < term->rank; d++)
            uses[term->label[d]]++;
    }
    if (!*text)
        return imply_output(uses, &equation->out, error);
    NN_CHECK(error, strncmp(text, "->", 2) == 0, "the equation has more terms than inputs");
    return read_output(text + 2, uses, &equation->out, error);
}
