/* Matches an operation's operands against the forms of its signature. */
#include "interp/nnapi/signatures.h"

#include <stdio.h>
#include <string.h>

/* The inputs or the outputs of one form, with the numbers spelled out. */
typedef struct {
    char letters[64];
    size_t length;
    uint64_t optional; /* a bit for each such letter */
    uint64_t counts;   /* a bit for each number of operands that fits */
    bool is_variadic;
    size_t repeated; /* the letter of which there may be more */
} form_side;

typedef struct {
    const nn_nnapi_graph *graph;
    const nn_nnapi_operation *operation;
    form_side in, out;
} form_match;

/* Returns the text after the side's end. */
static const char *parse_side(const char *text, form_side *side)
{
    *side = (form_side){0};
    size_t start = 0, repeats = 1;
    for (; *text && *text != '>' && *text != '|'; text++) {
        if (*text >= '1' && *text <= '9') {
            repeats = (size_t)(*text - '0');
        } else if (*text == '?') {
            side->optional |= (UINT64_C(1) << side->length) - (UINT64_C(1) << start);
        } else if (*text == '+') {
            side->is_variadic = true;
            side->repeated = start;
        } else if (*text == ',') {
            side->counts |= UINT64_C(1) << side->length;
        } else if (*text != ' ') {
            start = side->length;
            memset(side->letters + start, *text, repeats);
            side->length += repeats;
            repeats = 1;
        }
    }
    side->counts |= UINT64_C(1) << side->length;
    return *text ? text + 1 : text;
}

static bool side_takes(const form_side *side, size_t count)
{
    if (side->is_variadic)
        return count >= side->length;
    return count <= side->length && (side->counts >> count & 1);
}

static size_t use_count(const form_match *m)
{
    return m->operation->in.count + m->operation->out.count;
}

/* The inputs and then the outputs. */
static nn_nnapi_use use_at(const form_match *m, size_t n)
{
    bool is_output = n >= m->operation->in.count;
    const form_side *side = is_output ? &m->out : &m->in;
    nn_ids list = is_output ? m->operation->out : m->operation->in;
    size_t position = is_output ? n - m->operation->in.count : n, letter = position;
    if (side->is_variadic && position > side->repeated) {
        size_t extra = list.count - side->length;
        letter = position > side->repeated + extra ? position - extra : side->repeated;
    }
    return (nn_nnapi_use){nn_nnapi_operand_at(m->graph, list, position), side->letters[letter],
                          is_output, position};
}

/* Every form has a T. */
static size_t find_data(const form_match *m)
{
    size_t n = 0;
    while (use_at(m, n).letter != 'T')
        n++;
    return n;
}

/* The OperandCodes that a letter allows with data of this code. */
static unsigned codes_for(char letter, int data)
{
    unsigned same = NN_BIT(data);
    bool is_float = same & NN_NNAPI_FLOATS;
    unsigned real = NN_BIT(same == NN_NNAPI_TENSOR(FLOAT16) ? ANEURALNETWORKS_FLOAT16
                                                            : ANEURALNETWORKS_FLOAT32);
    switch (letter) {
    case 'I': return NN_NNAPI_TENSOR(INT32);
    case 'B': return NN_NNAPI_TENSOR(BOOL8);
    case 'U': return NN_NNAPI_TENSOR(QUANT8_ASYMM);
    case 'N': return NN_NNAPI_TENSORS;
    case 'F': return NN_NNAPI_FLOATS;
    case 'Q': return NN_NNAPI_BYTES;
    case 'Y': return NN_NNAPI_TENSOR(QUANT8_SYMM);
    case 'S': return NN_NNAPI_TENSOR(QUANT16_SYMM);
    case 'H': return NN_NNAPI_NUMBERS;
    case 'i':
    case 'p': return NN_BIT(ANEURALNETWORKS_INT32);
    case 'b': return NN_BIT(ANEURALNETWORKS_BOOL);
    case 'f': return real;
    case 'v': return is_float ? real : NN_BIT(ANEURALNETWORKS_INT32);
    default: break;
    }
    switch (is_float ? 'T' : letter) {
    case 'W': return same | NN_NNAPI_TENSOR(QUANT8_SYMM_PER_CHANNEL);
    case 'C': return NN_NNAPI_TENSOR(INT32);
    case 'X': return NN_NNAPI_TENSOR(QUANT16_ASYMM);
    case 'A': return NN_NNAPI_TENSOR(QUANT16_SYMM);
    case 'K': return same | NN_NNAPI_TENSOR(QUANT8_SYMM);
    case 'L': return same | NN_NNAPI_TENSOR(QUANT16_SYMM);
    case 'R': return same | NN_NNAPI_TENSOR(FLOAT32);
    default: return same;
    }
}

static nn_status check_code(const nn_nnapi_use *use, unsigned codes, nn_error *error)
{
    if (NN_BIT(use->operand->code) & codes)
        return NN_OK;
    char wanted[NN_NNAPI_TYPE_COUNT * 40] = "";
    size_t length = 0;
    for (int code = 0; code < NN_NNAPI_TYPE_COUNT; code++)
        if (NN_BIT(code) & codes)
            length += (size_t)snprintf(wanted + length, sizeof wanted - length, "%s%s",
                                       length ? " or " : "", nn_nnapi_types[code].name);
    return nn_fail(error, NN_INVALID, "%s %zu is %s, not %s", use->is_output ? "output" : "input",
                   use->position, nn_nnapi_types[use->operand->code].name, wanted);
}

/* `matched` counts the operands before the first that does not fit. */
static nn_status check_codes(const form_match *m, unsigned types, size_t *matched, nn_error *error)
{
    nn_nnapi_use data = use_at(m, find_data(m));
    *matched = 0;
    NN_TRY(check_code(&data, types, error));
    for (; *matched < use_count(m); ++*matched) {
        nn_nnapi_use use = use_at(m, *matched);
        NN_TRY(check_code(&use, codes_for(use.letter, data.operand->code), error));
    }
    return NN_OK;
}

/* If no form fits, the error is that of the one which fits longest. */
static nn_status find_form(form_match *m, const nn_nnapi_signature *signature, nn_error *error)
{
    size_t inputs = m->operation->in.count, outputs = m->operation->out.count, longest = 0;
    nn_error_set(error, NN_INVALID, "it has no form with %zu inputs and %zu outputs", inputs,
                 outputs);
    for (const char *text = signature->forms; *text;) {
        text = parse_side(parse_side(text, &m->in), &m->out);
        if (!side_takes(&m->in, inputs) || !side_takes(&m->out, outputs))
            continue;
        nn_error mismatch;
        size_t matched = 0;
        if (check_codes(m, signature->types, &matched, &mismatch) == NN_OK)
            return NN_OK;
        if (matched >= longest) {
            longest = matched;
            *error = mismatch;
        }
    }
    return NN_INVALID;
}

static nn_status check_form(const nn_nnapi_graph *graph, nn_nnapi_operation *operation,
                            nn_error *error)
{
    const nn_nnapi_signature *signature = &nn_nnapi_signatures[operation->code];
    form_match m = {graph, operation};
    NN_TRY(find_form(&m, signature, error));

    const nn_nnapi_operand *data = use_at(&m, find_data(&m)).operand;
    for (size_t n = 0; n < use_count(&m); n++) {
        nn_nnapi_use use = use_at(&m, n);
        if (nn_nnapi_check_use(signature, &use, data, error) != NN_OK)
            return nn_error_within(error, "%s %zu", use.is_output ? "output" : "input",
                                   use.position);
        if (use.letter == 'C')
            operation->biases |= UINT64_C(1) << n;
        operation->explicit_padding |= use.letter == 'p';
    }
    operation->optional = m.in.optional;
    operation->may_lose_all_axes = signature->rules & NN_NNAPI_DROPS_AXES;
    return nn_nnapi_check_ties(graph, operation, error);
}

nn_status nn_nnapi_check_list(const nn_nnapi_graph *graph, nn_ids list, nn_error *error)
{
    for (size_t k = 0; k < list.count; k++)
        NN_CHECK(error, list.id[k] >= 0 && (size_t)list.id[k] < graph->operand_count,
                 "there is no operand %d among the model's %zu", list.id[k], graph->operand_count);
    return NN_OK;
}

static nn_status check_operands(const nn_nnapi_graph *graph, nn_nnapi_operation *operation,
                                nn_error *error)
{
    NN_TRY(nn_nnapi_check_list(graph, operation->in, error));
    NN_TRY(nn_nnapi_check_list(graph, operation->out, error));
    if (!nn_nnapi_signatures[operation->code].forms)
        return nn_nnapi_check_call(graph, operation, error);
    return check_form(graph, operation, error);
}

nn_status nn_nnapi_check_operation(const nn_nnapi_graph *graph, nn_nnapi_operation *operation,
                                   nn_error *error)
{
    NN_CHECK(error, operation->code >= 0 && operation->code < NN_NNAPI_OPERATION_COUNT,
             "there is no operation with the code %d", operation->code);
    if (check_operands(graph, operation, error) != NN_OK)
        return nn_error_within(error, "%s", nn_nnapi_operation_name(operation->code));
    return NN_OK;
}
