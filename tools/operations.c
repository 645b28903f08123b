/* Prints a table of the nanoseconds that ordinary operations take for each element, in each type.
 * It finds the slow ones that no model of the benchmark has. A star marks a plain kernel.
 *
 *     operations [PROFILE [PART OF A NAME]] */
#include "base/os.h"
#include "kernels/driver.h"
#include "kernels/registry.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 32, DEPTH = 64, ROUNDS = 3, MOST_INPUTS = 5 };

/* Each letter of `inputs` is an operand of make_operand. `output` is a type's name, if it is not
 * the input's. */
typedef struct {
    const char *names, *inputs, *output, *note;
    int axis;
} family;

static const family families[] = {
    {"ADD SUB MUL DIV MAXIMUM MINIMUM SQUARED_DIFFERENCE PRELU POW FLOOR_DIV FLOOR_MOD", "xx"},
    {"ADD MUL", "xc", .note = "by channel"},
    {"ADD MUL", "xp", .note = "by pixel"},
    {"EQUAL LESS", "xx", "bool"},
    {"SELECT", "bxx"},
    {"ABS NEG RELU LEAKY_RELU HARD_SWISH LOGISTIC TANH EXP LOG ELU GELU ERF SOFTPLUS SQRT RSQRT "
     "SQUARE SIN FLOOR ROUND",
     "x"},
    {"CAST DEQUANTIZE", "x", "float32", "to float32"},
    {"CAST", "x", "int32", "to int32"},
    {"QUANTIZE", "x", "int8", "to int8"},
    {"QUANTIZE", "x", "int16", "to int16"},
    {"SOFTMAX LOG_SOFTMAX L2_NORMALIZATION", "x", .axis = -1},
    {"SOFTMAX", "x", .note = "across rows", .axis = 1},
    {"LAYER_NORMALIZATION INSTANCE_NORMALIZATION", "xcc", .axis = -1},
    {"MEAN REDUCE_MAX CUMSUM", "x3", .note = "of channels"},
    {"MEAN REDUCE_MAX", "xa", .note = "of pixels"},
    {"ARGMAX", "x3", "int32"},
    {"ARGMAX", "x1", "int32", "across rows"},
    {"MAX_POOL_2D AVERAGE_POOL_2D", "x"},
    {"RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", "xs"},
    {"CONV_2D TRANSPOSE_CONV_2D", "xw"},
    {"DEPTHWISE_CONV_2D", "xd"},
    {"BATCH_MATMUL", "xm"},
    {"TRANSPOSE", "xt"},
    {"PAD MIRROR_PAD", "xe"},
    {"CONCATENATION", "xx", .axis = -1},
    {"GATHER", "xi", .note = "of channels", .axis = 3},
    {"GATHER", "xi", .note = "of rows", .axis = 1},
};

static const nn_type types[] = {NN_F32, NN_F16, NN_BF16, NN_I8, NN_U8, NN_I16, NN_I32, NN_I64};

static nn_quant quant_of(nn_type type, float reach)
{
    if (!nn_type_in(type, NN_QUANTIZED))
        return (nn_quant){0};
    return (nn_quant){reach / (type == NN_I16 ? 32768.0F : 128.0F), type == NN_U8 ? 128 : 0};
}

/* From 0.1 to 3.7, so that every function is defined. */
static nn_tensor values(nn_type type, nn_shape shape, float reach, nn_arena *arena)
{
    nn_profile profile = nn_profile_at(0);
    nn_math math = nn_math_for(&profile, NN_FORMAT_F32, NN_F32, false);
    nn_tensor t = {type, shape, quant_of(type, reach)};
    if (nn_tensor_alloc(&t, arena, &(nn_error){0}) != NN_OK)
        abort();
    for (size_t i = 0; i < nn_count(&t); i++) {
        double x = 0.1 + 3.6 * rand() / RAND_MAX;
        nn_store_real(&math, &t, i,
                      nn_exact(type == NN_BOOL ? x > 2 : x + nn_type_in(type, NN_INTEGERS)));
    }
    return t;
}

static nn_tensor integers(nn_shape shape, const int32_t *list, nn_arena *arena)
{
    nn_tensor t = values(NN_I32, shape, 0, arena);
    if (list)
        memcpy(t.data, list, nn_bytes(&t));
    return t;
}

static nn_tensor make_operand(char letter, nn_type type, nn_arena *arena)
{
    nn_type weights = type == NN_I16 ? NN_I8 : type;
    float reach = 4 + (float)rand() / (float)RAND_MAX;
    switch (letter) {
    case 'x': return values(type, NN_SHAPE(1, SIDE, SIDE, DEPTH), reach, arena);
    case 'b': return values(NN_BOOL, NN_SHAPE(1, SIDE, SIDE, DEPTH), 0, arena);
    case 'c': return values(type, NN_SHAPE(DEPTH), reach, arena);
    case 'p': return values(type, NN_SHAPE(SIDE, SIDE, 1), reach, arena);
    case 'w': return values(weights, NN_SHAPE(DEPTH, 1, 1, DEPTH), reach, arena);
    case 'd': return values(weights, NN_SHAPE(1, 3, 3, DEPTH), reach, arena);
    case 'm': return values(type, NN_SHAPE(SIDE, DEPTH, DEPTH), reach, arena);
    case 'a': return integers(NN_SHAPE(2), (int32_t[]){1, 2}, arena);
    case 's': return integers(NN_SHAPE(2), (int32_t[]){2 * SIDE, 2 * SIDE}, arena);
    case 't': return integers(NN_SHAPE(4), (int32_t[]){0, 3, 1, 2}, arena);
    case 'e': return integers(NN_SHAPE(4, 2), (int32_t[]){0, 0, 1, 1, 1, 1, 0, 0}, arena);
    case 'i': return integers(NN_SHAPE(SIDE), NULL, arena);
    default: return integers(NN_SHAPE(1), (int32_t[]){letter - '0'}, arena);
    }
}

/* With the scales that LiteRT's integer kernels want. */
static nn_tensor output_of(const nn_op *op, const family *f, nn_type type)
{
    for (nn_type named = 0; f->output && named < NN_TYPE_COUNT; named++)
        type = strcmp(nn_types[named].name, f->output) == 0 ? named : type;
    nn_tensor y = {type, .quant = quant_of(type, op == &nn_op_tanh ? 1 : 9.1F)};
    if ((op == &nn_op_softmax || op == &nn_op_logistic) && nn_is_quantized(&y))
        y.quant = type == NN_I16 ? quant_of(type, 1)
                                 : (nn_quant){1.0F / 256, (int32_t)nn_types[type].min};
    return y;
}

static void print_time(const nn_op *op, const family *f, nn_type type, const nn_profile *profile)
{
    nn_arena arena = {0};
    nn_error error;
    nn_tensor inputs[MOST_INPUTS], y = output_of(op, f, type), *out = &y;
    const nn_tensor *in[MOST_INPUTS];
    for (size_t k = 0; f->inputs[k]; k++) {
        inputs[k] = make_operand(f->inputs[k], type, &arena);
        in[k] = &inputs[k];
    }
    nn_params params = {.axis = f->axis, .alpha = 0.2F, .beta = 1, .epsilon = 1e-5F};
    params.window = (nn_window){NN_PADDING_SAME, {3, 1, 1}, {3, 1, 1}};
    nn_operation operation = {op, &params, in, &out, strlen(f->inputs), 1};
    nn_step step;
    double least = HUGE_VAL;
    if (nn_evaluate(&operation, NULL, &(nn_method){profile}, NULL, &step, &arena, &error) ==
        NN_OK) {
        void *scratch = nn_arena_alloc(&arena, nn_scratch_bytes(&step, NULL) + 1, 1);
        for (int round = 0; scratch && round < ROUNDS; round++) {
            uint64_t start = nn_now_ns();
            if (nn_execute(&operation, &step, NULL, scratch, &error) == NN_OK)
                least = fmin(least, (double)(nn_now_ns() - start));
        }
    }
    size_t count = nn_count(&y) > nn_count(in[0]) ? nn_count(&y) : nn_count(in[0]);
    if (least < HUGE_VAL)
        printf(" %.2f%s |", least / (double)count, step.fast ? "" : "*");
    else
        printf(" |");
    nn_arena_free(&arena);
}

static void print_family(const family *f, const nn_profile *profile, const char *only)
{
    char name[64];
    int length;
    for (const char *rest = f->names; sscanf(rest, "%63s%n", name, &length) == 1; rest += length) {
        const nn_op *op = nn_find_op(name);
        if (!op)
            abort();
        if (!strstr(name, only))
            continue;
        printf("\n| %s %s |", name, f->note ? f->note : "");
        for (size_t k = 0; k < NN_LENGTH(types); k++)
            print_time(op, f, types[k], profile);
    }
}

int main(int argc, char **argv)
{
    nn_profile profile;
    if (!nn_profile_find(argc > 1 ? argv[1] : "litert", &profile))
        return 2;
    printf("| Operation |");
    for (size_t k = 0; k < NN_LENGTH(types); k++)
        printf(" %s |", nn_types[types[k]].name);
    printf("\n| --- |");
    for (size_t k = 0; k < NN_LENGTH(types); k++)
        printf(" --: |");
    for (size_t k = 0; k < NN_LENGTH(families); k++)
        print_family(&families[k], &profile, argc > 2 ? argv[2] : "");
    printf("\n");
    return 0;
}
