/* What checkfast's cases are written with. */
#ifndef NN_TESTS_PROGRAMS_CHECKFAST_H
#define NN_TESTS_PROGRAMS_CHECKFAST_H

#include "kernels/driver.h"
#include "kernels/fast/fast.h"
#include "kernels/registry.h"

enum { MOST_TRIAL_INPUTS = 64, MOST_TRIAL_OUTPUTS = 6 };

/* One operation on random operands. It starts as zeros, but for the profile, which is "litert". */
typedef struct {
    const nn_op *op;
    nn_params params;
    nn_tensor in[MOST_TRIAL_INPUTS];
    size_t in_count;
    uint64_t late_inputs;  /* a bit for each input that has no data until the run */
    nn_tensor out;         /* its type and scale */
    uint32_t more_outputs; /* a bit for each later output that is wanted */
    nn_tensor later_out[MOST_TRIAL_OUTPUTS]; /* by the same numbers */
    nn_profile profile;
    nn_format precision;
    nn_goal goal;
    nn_losses losses;
} trial;

/* Fills in a trial. The plain kernel may refuse a few, which are skipped. */
typedef struct {
    const char *name;
    void (*make)(trial *);
    int trials; /* in one round */
} trial_maker;

/* Each list ends with a row of zeros. */
extern const trial_maker weighted_makers[], recurrent_makers[], unweighted_makers[];

uint64_t random_bits(void);
int random_in(int low, int high); /* both included */
bool one_in(int n);
double random_real(double low, double high);
#define ONE_OF(...) (((int[]){__VA_ARGS__})[random_in(0, NN_LENGTH(((int[]){__VA_ARGS__})) - 1)])

/* Memory that lasts for the trial. Each block is its own allocation, so that ASan sees its end. */
void *trial_memory(size_t bytes);

/* Some tensors are tame, and some hold their type's extremes: for floats, signed zeros,
 * subnormals, huge values, infinities and NaN. A shadow gets error bounds in some. */
nn_tensor random_tensor(nn_type type, nn_shape shape);
nn_tensor tame_tensor(nn_type type, nn_shape shape);

/* A scale near `scale`, at times a power of two, which makes ties; and any zero point. */
nn_quant random_quant(nn_type type, double scale);

/* A built-in profile, at times with other rounding rules or flush to zero. */
nn_profile random_profile(void);

#endif
