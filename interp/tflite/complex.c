/* Complex tensors, which nnref holds as floats with a last axis of 2, and their operators. */
#include "interp/tflite/rows.h"

enum { REAL, IMAGINARY, PARTS };

static bool is_complex(const nn_tflite_op *t, int id)
{
    return id != NN_OMITTED && nn_built_value(t->builder, id)->is_complex;
}

static bool has_complex(const nn_tflite_op *t, nn_ids ids)
{
    for (size_t k = 0; k < ids.count; k++)
        if (is_complex(t, ids.id[k]))
            return true;
    return false;
}

/* Room for one part of a complex tensor. Rows may go by its declared shape. */
static int new_part(nn_tflite_op *t, int id)
{
    nn_tensor part = nn_tflite_like(t, id);
    part.shape = nn_built_value(t->builder, id)->tensor.shape;
    part.shape.rank--;
    return nn_tflite_temporary(t, part);
}

static int part_of(nn_tflite_op *t, int id, int part)
{
    int index = nn_tflite_scalar(t, (nn_tensor){NN_I32}, part), result = new_part(t, id);
    if (t->status == NN_OK)
        t->status = nn_build_node(t->builder, &nn_op_gather, &(nn_params){.axis = -1},
                                  NN_IDS(id, index), NN_IDS(result));
    return result;
}

static nn_status join_parts(nn_tflite_op *t, int real, int imaginary, int id)
{
    NN_TRY(t->status);
    return nn_build_node(t->builder, &nn_op_pack, &(nn_params){.axis = -1}, NN_IDS(real, imaginary),
                         NN_IDS(id));
}

static nn_status require_unary(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    NN_REQUIRE(t, is_complex(t, t->in.id[0]) && !is_complex(t, t->out.id[0]),
               "it takes complex numbers, and gives real ones");
    return NN_OK;
}

static nn_status take_part(nn_tflite_op *t, int part)
{
    NN_TRY(require_unary(t));
    t->params.axis = -1;
    int index = nn_tflite_scalar(t, (nn_tensor){NN_I32}, part);
    return nn_tflite_operands(t, &t->in, NN_IDS(t->in.id[0], index));
}

static nn_status decode_real(nn_tflite_op *t)
{
    return take_part(t, REAL);
}

static nn_status decode_imag(nn_tflite_op *t)
{
    return take_part(t, IMAGINARY);
}

/* The rows' spectra stay in float64, so that the result is rounded once. */
static nn_status decode_rfft2d(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    NN_REQUIRE(t, !is_complex(t, t->in.id[0]) && is_complex(t, t->out.id[0]),
               "it takes real numbers, and gives complex ones");
    int lengths[2] = {nn_tflite_temporary(t, nn_tflite_like(t, t->in.id[1])),
                      nn_tflite_temporary(t, nn_tflite_like(t, t->in.id[1]))};
    NN_TRY(t->status);
    NN_TRY(
        nn_build_node(t->builder, &nn_op_unpack, NULL, NN_IDS(t->in.id[1]), (nn_ids){2, lengths}));
    int x = NN_TFLITE_EMIT(t, expand_dims, t->in.id[0], NN_TFLITE_LIST(t, -1));
    int rows =
        nn_tflite_emit(t, (nn_tensor){NN_F64}, &nn_op_dft,
                       &(nn_params){.axis = -2, .signal.onesided = true}, NN_IDS(x, lengths[1]));
    t->params.axis = -3;
    return nn_tflite_operands(t, &t->in, NN_IDS(rows, lengths[0]));
}

const nn_tflite_row nn_tflite_complex_rows[] = {
    {"COMPLEX_ABS", &nn_op_complex_abs, require_unary, .takes_complex = true},
    {"IMAG", &nn_op_gather, decode_imag, .takes_complex = true},
    {"REAL", &nn_op_gather, decode_real, .takes_complex = true},
    {"RFFT2D", &nn_op_dft, decode_rfft2d, .takes_complex = true},
    {0},
};

static nn_status lower_cast(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 1, 1));
    int x = t->in.id[0], y = t->out.id[0];
    if (is_complex(t, x))
        return nn_build_node(t->builder, &nn_op_cast, NULL,
                             NN_IDS(is_complex(t, y) ? x : part_of(t, x, REAL)), t->out);
    int real = nn_tflite_emit(t, nn_tflite_like(t, y), &nn_op_cast, NULL, t->in);
    int zero = nn_tflite_scalar(t, nn_tflite_like(t, y), 0);
    return join_parts(t, real, NN_TFLITE_EMIT(t, fill, zero, NN_TFLITE_SHAPE(t, x)), y);
}

static nn_status lower_product(nn_tflite_op *t)
{
    NN_TRY(nn_tflite_require_operands(t, 2, 1));
    int part[2][PARTS], product[PARTS][PARTS];
    for (int k = 0; k < 2 * PARTS; k++)
        part[k / PARTS][k % PARTS] = part_of(t, t->in.id[k / PARTS], k % PARTS);
    for (int k = 0; k < PARTS * PARTS; k++)
        product[k / PARTS][k % PARTS] =
            NN_TFLITE_EMIT(t, mul, part[0][k / PARTS], part[1][k % PARTS]);
    int real = NN_TFLITE_EMIT(t, sub, product[REAL][REAL], product[IMAGINARY][IMAGINARY]);
    int imaginary = NN_TFLITE_EMIT(t, add, product[REAL][IMAGINARY], product[IMAGINARY][REAL]);
    return join_parts(t, real, imaginary, t->out.id[0]);
}

static nn_status lower_one_part(nn_tflite_op *t, const nn_tflite_row *row, int part, nn_ids *out)
{
    nn_tflite_op half = *t;
    NN_TRY(nn_tflite_operands(t, &half.in, t->in));
    NN_TRY(nn_tflite_operands(t, out, t->out));
    for (size_t k = 0; k < t->in.count; k++)
        half.in.id[k] = is_complex(t, t->in.id[k]) ? part_of(t, t->in.id[k], part) : t->in.id[k];
    for (size_t k = 0; k < t->out.count; k++)
        out->id[k] = is_complex(t, t->out.id[k]) ? new_part(t, t->out.id[k]) : t->out.id[k];
    half.out = *out;
    NN_TRY(t->status);
    return nn_tflite_apply_row(&half, row);
}

static nn_status lower_each_part(nn_tflite_op *t, const nn_tflite_row *row)
{
    nn_ids out[PARTS];
    NN_TRY(lower_one_part(t, row, REAL, &out[REAL]));
    if (row->op->reads_only_shapes && !has_complex(t, t->out))
        return NN_OK;
    NN_TRY(lower_one_part(t, row, IMAGINARY, &out[IMAGINARY]));
    for (size_t k = 0; k < t->out.count; k++) {
        NN_REQUIRE(t, is_complex(t, t->out.id[k]), "its output %zu is not complex", k);
        NN_TRY(join_parts(t, out[REAL].id[k], out[IMAGINARY].id[k], t->out.id[k]));
    }
    return NN_OK;
}

nn_status nn_tflite_apply_to_any(nn_tflite_op *t, const nn_tflite_row *row)
{
    const nn_op *op = row->op;
    if (row->takes_complex || (op && op->kind == NN_CONTROLS) ||
        !(has_complex(t, t->in) || has_complex(t, t->out)))
        return nn_tflite_apply_row(t, row);
    if (op == &nn_op_cast)
        return lower_cast(t);
    if (op && op->kind == NN_MOVES && op != &nn_op_bitcast)
        return lower_each_part(t, row);

    enum { FUSED_ACTIVATION };
    bool is_arithmetic = op == &nn_op_add || op == &nn_op_sub || op == &nn_op_mul;
    bool is_uniform = is_complex(t, nn_tflite_input_id(t, 0)) &&
                      is_complex(t, nn_tflite_input_id(t, 1)) && has_complex(t, t->out);
    if (!is_arithmetic || !is_uniform || nn_fb_u8(t->options, FUSED_ACTIVATION, 0) != 0)
        return nn_fail(t->error, NN_UNSUPPORTED, "nnref does not have it for complex numbers");
    return op == &nn_op_mul ? lower_product(t) : lower_each_part(t, row);
}
