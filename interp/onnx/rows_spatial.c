/* Pools and resizes. */
#include "interp/onnx/scales.h"
#include "interp/onnx/window.h"

#include <math.h>

static int read_pool(nn_onnx_op *o)
{
    const nn_onnx_attribute *kernel = nn_onnx_attribute_of(o, "kernel_shape", ONNX_KIND_INTS);
    int rank = kernel && kernel->count < NN_MAX_RANK ? (int)kernel->count + 2 : 0;
    nn_onnx_read_window(o, rank, &o->params.window);
    o->params.window.rounds_up = nn_onnx_flag(o, "ceil_mode", false);
    return o->status == NN_OK ? rank : 4;
}

/* For kernels that cannot rescale. */
static int floats_unless_steps_stay(nn_onnx_op *o, int x)
{
    nn_tensor t = nn_onnx_value(o, x).tensor;
    return nn_onnx_same_steps(&t, &o->result) ? x : nn_onnx_dequantize(o, x);
}

nn_status nn_onnx_lower_max_pool(nn_onnx_op *o)
{
    int rank = read_pool(o), x = nn_onnx_as_image(o, nn_onnx_required(o, 0), rank);
    nn_onnx_return_pool_indices(o, x, rank);
    return nn_onnx_return_image(
        o, nn_onnx_emit(o, nn_onnx_pool_for(rank, &nn_op_max_pool_2d), &o->params, NN_IDS(x)),
        rank);
}

/* Without dilation, PyTorch settles it: cells beyond the padding do not count. */
static bool may_overhang(const nn_window_axis *axis)
{
    return axis->dilation > 1 && axis->stride > 1;
}

nn_status nn_onnx_lower_average_pool(nn_onnx_op *o)
{
    int rank = read_pool(o), x = nn_onnx_as_image(o, nn_onnx_required(o, 0), rank);
    o->params.spatial.counts_padding = nn_onnx_flag(o, "count_include_pad", false);
    const nn_window *w = &o->params.window;
    if (o->params.spatial.counts_padding && w->rounds_up &&
        (may_overhang(&w->planes) || may_overhang(&w->rows) || may_overhang(&w->columns)))
        return nn_onnx_fail(o, NN_UNSUPPORTED,
                            "with dilations, ceil_mode and count_include_pad, ONNX and ONNX "
                            "Runtime divide the last window by different counts");
    int y = nn_onnx_emit(o, nn_onnx_pool_for(rank, &nn_op_average_pool_2d), &o->params,
                         NN_IDS(floats_unless_steps_stay(o, x)));
    return nn_onnx_return_image(o, nn_onnx_requantize(o, y, o->result), rank);
}

static int power_of(nn_onnx_op *o, int x, double exponent)
{
    return NN_ONNX_EMIT(o, pow, x, nn_onnx_scalar(o, nn_onnx_type(o, x), exponent));
}

static nn_status lower_lp_pool(nn_onnx_op *o)
{
    int rank = read_pool(o), x = nn_onnx_as_image(o, nn_onnx_required(o, 0), rank);
    int p = nn_onnx_int(o, "p", 2);
    const nn_window *window = &o->params.window;
    NN_ONNX_REQUIRE(o, p > 0, "its p is %d", p);
    if (window->rounds_up)
        return nn_onnx_fail(o, NN_UNSUPPORTED, "nnref does not have its ceil_mode");
    o->params.spatial.counts_padding = true;
    int powers = power_of(o, NN_ONNX_EMIT(o, abs, x), p);
    int mean =
        nn_onnx_emit(o, nn_onnx_pool_for(rank, &nn_op_average_pool_2d), &o->params, NN_IDS(powers));
    int cells =
        nn_onnx_scalar(o, nn_onnx_type(o, x),
                       fmax(window->planes.size, 1) * window->rows.size * window->columns.size);
    return nn_onnx_return_image(o, power_of(o, NN_ONNX_EMIT(o, mul, mean, cells), 1.0 / p), rank);
}

static int reduce_spatially(nn_onnx_op *o, const nn_op *op, int x)
{
    int rank = nn_onnx_known_rank(o, x);
    int64_t axes[NN_MAX_RANK] = {0};
    if (rank < 3) {
        nn_onnx_fail(o, NN_INVALID, "it has no spatial axes");
        return NN_OMITTED;
    }
    o->channels_last = nn_onnx_value(o, nn_onnx_input(o, 0)).channels_last;
    for (int d = 2; d < rank; d++)
        axes[d - 2] = nn_onnx_stored_axis(o, d);
    return nn_onnx_emit_like(o, o->result, op, &(nn_params){.keep_dims = true},
                             NN_IDS(x, nn_onnx_list(o, axes, (size_t)rank - 2)));
}

nn_status nn_onnx_lower_global_average_pool(nn_onnx_op *o)
{
    return nn_onnx_return(o, 0, reduce_spatially(o, &nn_op_mean, nn_onnx_required(o, 0)));
}

static nn_status lower_global_max_pool(nn_onnx_op *o)
{
    return nn_onnx_return(o, 0, reduce_spatially(o, &nn_op_reduce_max, nn_onnx_required(o, 0)));
}

static nn_status lower_global_lp_pool(nn_onnx_op *o)
{
    int p = nn_onnx_int(o, "p", 2);
    NN_ONNX_REQUIRE(o, p > 0, "its p is %d", p);
    int powers = power_of(o, NN_ONNX_EMIT(o, abs, nn_onnx_required(o, 0)), p);
    return nn_onnx_return(o, 0,
                          power_of(o, reduce_spatially(o, &nn_op_reduce_sum, powers), 1.0 / p));
}

/* The whole factor by which a resize enlarges each of the file's four axes, or 0. */
static void find_factors(const nn_onnx_op *o, int x, int scales, int sizes, double factor[4])
{
    static const int stored[] = {0, 3, 1, 2};
    nn_tensor given;
    bool has_sizes = sizes != NN_OMITTED && nn_onnx_dim(o, sizes, 0) != 0;
    if (!nn_onnx_known(o, has_sizes ? sizes : scales, &given) || nn_count(&given) != 4)
        return;
    for (int d = 0; d < 4; d++) {
        double f = nn_real_at(&given, (size_t)d).value;
        f /= has_sizes ? (double)nn_onnx_dim(o, x, stored[d]) : 1;
        factor[d] = f >= 1 && f <= 4096 && f == floor(f) ? f : 0;
    }
}

static bool doubles_repeatedly(double factor)
{
    return frexp(factor, &(int){0}) == 0.5;
}

/* The NHWC kernel that does the same, if there is one: it is faster, and `diff` knows its faults.
 */
static const nn_op *image_resize(nn_spatial_params *p, const double factor[4])
{
    const nn_resample_params *r = &p->resample;
    if (factor[0] != 1 || factor[1] != 1 || factor[2] < 2 || factor[3] < 2)
        return NULL;
    bool is_centred = r->grid <= NN_GRID_HALF_PIXEL_SYMMETRIC;
    p->resize_mode = nn_resize_mode_of(r->grid == NN_GRID_ALIGN_CORNERS, is_centred);
    p->has_factors = true;
    p->row_factor = (float)factor[2];
    p->column_factor = (float)factor[3];
    if (r->method == NN_SAMPLE_LINEAR && r->grid <= NN_GRID_ASYMMETRIC)
        return &nn_op_resize_bilinear;
    bool floors = r->pick == NN_PICK_FLOOR || r->pick == NN_PICK_BY_SCALE;
    bool repeats =
        is_centred ? r->pick <= NN_PICK_HALF_UP : r->grid == NN_GRID_ASYMMETRIC && floors;
    if (r->method == NN_SAMPLE_NEAREST && repeats && doubles_repeatedly(factor[2]) &&
        doubles_repeatedly(factor[3]))
        return &nn_op_resize_nearest_neighbor;
    return NULL;
}

static int resized(nn_onnx_op *o, int x, int scales, int sizes, int region)
{
    double factor[4] = {0};
    if (nn_onnx_rank(o, x) == 4 && !nn_onnx_has(o, "axes") &&
        o->params.spatial.resample.aspect == NN_ASPECT_FREE)
        find_factors(o, x, scales, sizes, factor);
    const nn_op *op = image_resize(&o->params.spatial, factor);
    if (op == &nn_op_resize_bilinear)
        x = floats_unless_steps_stay(o, x);
    if (op)
        return nn_onnx_emit(o, op, &o->params, NN_IDS(x));
    nn_ids in = NN_IDS(x, nn_onnx_parameter(o, scales), sizes, nn_onnx_parameter(o, region));
    return nn_onnx_emit_like(o, o->result, &nn_op_resample, &o->params, in);
}

/* ONNX leaves open how interpolated integers are rounded. ONNX Runtime, whose QOperator form has
 * them, truncates linear ones. They keep the scale that they came with. */
static int back_to_integers(nn_onnx_op *o, int y, nn_type type)
{
    const nn_resample_params *p = &o->params.spatial.resample;
    nn_type wide = nn_onnx_type(o, y);
    if (p->method == NN_SAMPLE_LINEAR && !p->antialiases) {
        int zero = nn_onnx_scalar(o, wide, 0);
        y = NN_ONNX_EMIT(o, add, NN_ONNX_EMIT(o, floor, NN_ONNX_EMIT(o, maximum, y, zero)),
                         NN_ONNX_EMIT(o, ceil, NN_ONNX_EMIT(o, minimum, y, zero)));
    }
    if (!nn_type_in(type, NN_QUANTIZED))
        return nn_onnx_cast(o, NN_ONNX_EMIT(o, round, y), type);
    nn_tensor steps = nn_onnx_value(o, nn_onnx_layer_input(o->node, 0)->id).tensor;
    steps.quant = nn_onnx_has_one_scale(&steps) ? steps.quant : (nn_quant){.scale = 1};
    y = NN_ONNX_EMIT(o, sub, y, nn_onnx_scalar(o, wide, steps.quant.zero_point));
    return nn_onnx_requantize(
        o, NN_ONNX_EMIT(o, mul, y, nn_onnx_scalar(o, wide, steps.quant.scale)), steps);
}

static nn_status emit_resize(nn_onnx_op *o, int scales, int sizes, int region)
{
    nn_resample_params *p = &o->params.spatial.resample;
    int x = nn_onnx_required(o, 0), rank = nn_onnx_known_rank(o, x), axes[NN_MAX_RANK];
    size_t listed = nn_onnx_ints(o, "axes", axes, NN_MAX_RANK);
    o->channels_last = rank == 4 || nn_onnx_value(o, x).channels_last;
    x = o->channels_last ? nn_onnx_channels_last(o, x, rank) : x;
    p->axis_count = listed > 0 ? listed : (size_t)rank;
    for (size_t k = 0; k < p->axis_count; k++)
        p->axes[k] = (unsigned char)nn_onnx_stored_axis(
            o, nn_onnx_axis(o, listed > 0 ? axes[k] : (int)k, rank));
    if (p->method == NN_SAMPLE_NEAREST || !nn_is_integer(&o->result) || nn_is_quantized(&o->result))
        return nn_onnx_return(o, 0, resized(o, x, scales, sizes, region));

    nn_type type = o->result.type;
    o->result.type = nn_types[type].size > 2 ? NN_F64 : NN_F32;
    int y = resized(o, nn_onnx_cast(o, x, o->result.type), scales, sizes, region);
    return nn_onnx_return(o, 0, back_to_integers(o, y, type));
}

static nn_status lower_upsample(nn_onnx_op *o)
{
    bool blends = nn_onnx_choice(o, "mode", "nearest|linear|bilinear") > 0;
    o->params.spatial.resample =
        (nn_resample_params){.method = blends ? NN_SAMPLE_LINEAR : NN_SAMPLE_NEAREST,
                             .pick = NN_PICK_BY_SCALE,
                             .grid = NN_GRID_ASYMMETRIC};
    return emit_resize(o, nn_onnx_attribute_or_input(o, "scales", 1), NN_OMITTED, NN_OMITTED);
}

static nn_status lower_resize(nn_onnx_op *o)
{
    if (o->opset < 11)
        return lower_upsample(o);
    nn_resample_params *p = &o->params.spatial.resample;
    p->method = (nn_sampling)nn_onnx_choice(o, "mode", "nearest|linear|cubic");
    p->pick = (nn_pick)nn_onnx_choice(o, "nearest_mode",
                                      "round_prefer_floor|round_prefer_ceil|floor|ceil");
    p->aspect =
        (nn_aspect)nn_onnx_choice(o, "keep_aspect_ratio_policy", "stretch|not_larger|not_smaller");
    p->grid =
        (nn_grid)nn_onnx_choice(o, "coordinate_transformation_mode",
                                "half_pixel|pytorch_half_pixel|half_pixel_symmetric|align_corners|"
                                "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize");
    p->excludes_outside = nn_onnx_flag(o, "exclude_outside", false);
    p->antialiases = nn_onnx_flag(o, "antialias", false);
    p->cubic_a = nn_onnx_float(o, "cubic_coeff_a", -0.75F);
    p->outside_value = nn_onnx_float(o, "extrapolation_value", 0);
    return emit_resize(o, nn_onnx_input(o, 2), nn_onnx_input(o, 3), nn_onnx_input(o, 1));
}

const nn_onnx_row nn_onnx_spatial_rows[] = {
    {"AveragePool", NULL, nn_onnx_lower_average_pool, NN_ONNX_IMAGES | NN_ONNX_MIXES},
    {"GlobalAveragePool", NULL, nn_onnx_lower_global_average_pool,
     NN_ONNX_OWN_LAYOUT | NN_ONNX_QUANTIZED},
    {"GlobalLpPool", NULL, lower_global_lp_pool, NN_ONNX_OWN_LAYOUT},
    {"GlobalMaxPool", NULL, lower_global_max_pool, NN_ONNX_OWN_LAYOUT | NN_ONNX_MOVES},
    {"LpPool", NULL, lower_lp_pool, NN_ONNX_IMAGES},
    {"MaxPool", NULL, nn_onnx_lower_max_pool, NN_ONNX_IMAGES | NN_ONNX_MOVES},
    {"Resize", NULL, lower_resize, NN_ONNX_IMAGES | NN_ONNX_MIXES},
    {"Upsample", NULL, lower_upsample, NN_ONNX_IMAGES | NN_ONNX_MIXES},
    {0},
};
