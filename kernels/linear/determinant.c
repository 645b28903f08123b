/* DETERMINANT (x [..., M, M]), by elimination with partial pivoting in float64, rounded once. */
#include "kernels/scratch.h"

#include <math.h>

static nn_status prepare_determinant(nn_setup *s)
{
    nn_shape y = s->in[0]->shape;
    size_t size = nn_last_dim(s->in[0]);
    NN_REQUIRE(s, y.rank >= 2 && y.dim[y.rank - 2] == size, "%s is no square matrix",
               nn_shape_text(&y).text);
    NN_TRY(nn_require_same_type(s, s->in[0], s->out[0]));
    y.rank -= 2;
    s->units = nn_span(&y, 0, y.rank);
    NN_TRY(nn_reserve(s, size * size, sizeof(double)));
    return nn_set_output(s, 0, y);
}

static double eliminate(double *a, size_t size)
{
    double product = 1;
    for (size_t k = 0; k < size; k++) {
        double *row = a + k * size, *pivot = row;
        for (size_t r = k + 1; r < size; r++)
            if (fabs(a[r * size + k]) > fabs(pivot[k]))
                pivot = a + r * size;
        for (size_t n = k; n < size; n++) {
            double kept = row[n];
            row[n] = pivot[n];
            pivot[n] = kept;
        }
        product *= pivot == row ? row[k] : -row[k];
        for (size_t r = k + 1; r < size && row[k] != 0; r++) {
            double factor = a[r * size + k] / row[k];
            for (size_t n = k + 1; n < size; n++)
                a[r * size + n] -= factor * row[n];
        }
    }
    return product;
}

/* Elimination gives the exact result for entries that are off by a rounding for each step. By
 * Hadamard's inequality, that moves it by no more than it could the product of the rows' lengths.
 */
static double bound_of(const nn_call *c, size_t first, size_t size)
{
    double exact = 1, moved = 1;
    for (size_t r = 0; r < size; r++) {
        double squares = 0, errors = 0;
        for (size_t n = 0; n < size; n++) {
            nn_real x = nn_real_at(c->in[0], first + r * size + n);
            squares += x.value * x.value;
            errors += x.error * x.error;
        }
        exact *= sqrt(squares);
        moved *= sqrt(squares) + sqrt(errors) + nn_sum_bound(c->math, size, sqrt(squares));
    }
    return moved - exact;
}

static nn_status run_determinant(const nn_call *c, size_t begin, size_t end)
{
    size_t size = nn_last_dim(c->in[0]);
    double *a = c->scratch;
    for (size_t i = begin; i < end; i++) {
        for (size_t n = 0; n < size * size; n++)
            a[n] = nn_real_at(c->in[0], i * size * size + n).value;
        double bound = c->math->mode == NN_MATH_SHADOW ? bound_of(c, i * size * size, size) : 0;
        nn_store_real(c->math, c->out[0], i, (nn_real){eliminate(a, size), bound});
    }
    return NN_OK;
}

const nn_op nn_op_determinant = {
    .name = "DETERMINANT",
    .types = NN_FLOATS | NN_QUANTIZED,
    .family = NN_FAMILY_OTHER,
    .prepare = prepare_determinant,
    .run = run_determinant,
};
