/* How runtimes compute a QDQ group where they have no plain integer kernel for it. */
#include "tests/onnx_writer.h"
#include "tests/validate/diff/toy.h"

enum { ROWS = 256, TERMS = 256, COLUMNS = 4, BLOCK = 32 };

static nn_diff_result judged_layer(const char *path, const double *x, const double *y)
{
    const nn_model *model = load_model(path);
    const nn_graph *graph = model->graphs;
    nn_dump dump = {"qdq", nn_arena_alloc(test_arena(), graph->value_count, sizeof(nn_dumped))};
    const int ids[] = {graph->inputs.id[0], graph->outputs.id[0]};
    for (size_t k = 0; k < NN_LENGTH(ids); k++) {
        const nn_tensor *t = &graph->values[ids[k]].tensor;
        dump.tensors[ids[k]].tensor =
            tensor_of(t->type, t->shape, t->quant, k ? y : x, nn_count(t));
    }
    return judged(model, &dump, 1, (nn_diff_options){0});
}

static nn_diff_result judged_softmax(double multiplier)
{
    static double x[ROWS * 4], y[ROWS * 4];
    toy random = {0};
    for (size_t i = 0; i < NN_LENGTH(x); i++)
        x[i] = round(uniform(&random) * 60);
    for (size_t i = 0; i < NN_LENGTH(x); i++) {
        double total = 0;
        for (size_t k = 0; k < 4; k++)
            total += exp((x[i / 4 * 4 + k] - x[i]) / 16);
        y[i] = round(multiplier / total);
    }
    return judged_layer(onnx_model("input x int8 %d,4; const s float32 - = 0.0625;"
                                   "const t float32 - = 0.003921568859; const z uint8 - = 0;"
                                   "DequantizeLinear x s -> a; Softmax a -> b;"
                                   "QuantizeLinear b t z -> y; output y;",
                                   ROWS),
                        x, y);
}

Test(qdq, a_softmax_may_multiply_by_the_whole_part_of_its_reciprocal)
{
    expect_verdict(judged_softmax(254), NN_VERDICT_PASS);
    expect_verdict(judged_softmax(252), NN_VERDICT_FAIL);
}

static double as_int8(const double *x, size_t i, size_t block)
{
    double step = 0;
    for (size_t k = 0; k < block; k++)
        step = fmax(step, fabs(x[i / block * block + k]) / 127);
    return round(x[i] / step) * step;
}

/* The second half of each sum takes back most of the first. A block of 0 leaves the inputs as they
 * are. */
static nn_diff_result judged_product(size_t block, double (*to_code)(double))
{
    static double x[ROWS * TERMS], w[TERMS * COLUMNS], y[ROWS * COLUMNS];
    const float x_scale = 0.0003F, w_scale = 0.007F, y_scale = 0.001F;
    toy random = {0};
    for (size_t i = 0; i < NN_LENGTH(x); i++)
        x[i] = round(uniform(&random) * 2000 + 30000);
    for (size_t i = 0; i < NN_LENGTH(w) / 2; i++) {
        w[i] = round(uniform(&random) * 127);
        w[i + NN_LENGTH(w) / 2] = -w[i];
    }
    for (size_t i = 0; i < NN_LENGTH(y); i++) {
        float sum = 0;
        for (size_t k = 0; k < TERMS; k++) {
            size_t at = i / COLUMNS * TERMS + k;
            sum += (float)(block ? as_int8(x, at, block) : x[at]) * x_scale *
                   ((float)w[k * COLUMNS + i % COLUMNS] * w_scale);
        }
        y[i] = to_code(sum / y_scale);
    }
    return judged_layer(
        onnx_model(
            "opset 21; input x int16 %d,%d; const w int8 %d,%d = %s; const z int16 - = 0;"
            "const s float32 - = 0.0003; const t float32 - = 0.007;"
            "const u float32 - = 0.001; DequantizeLinear x s -> a;"
            "DequantizeLinear w t -> b; MatMul a b -> c; QuantizeLinear c u z -> y; output y;",
            ROWS, TERMS, TERMS, COLUMNS, listed(w, NN_LENGTH(w))),
        x, y);
}

Test(qdq, sixteen_bit_activations_may_be_summed_in_float32)
{
    nn_diff_result r = judged_product(0, nearbyint);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[0].basis == NN_BY_BOUNDS && r.layers[0].isolated.max > 0.51);
    expect_verdict(judged_product(0, floor), NN_VERDICT_FAIL);
}

Test(qdq, sixteen_bit_activations_may_be_int8_in_blocks)
{
    nn_diff_result r = judged_product(BLOCK, nearbyint);
    expect_verdict(r, NN_VERDICT_PASS);
    cr_expect(r.layers[0].basis == NN_BY_OPERANDS);
    expect_verdict(judged_product(TERMS, nearbyint), NN_VERDICT_FAIL);
}
