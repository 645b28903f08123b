/* Holds every fast kernel to its plain kernel, byte for byte, on random shapes and extreme values:
 * under each instruction set that this processor runs, and with one to three threads.
 *
 *     checkfast [PERCENT [SEED [MAKER]]]
 *
 * PERCENT scales the number of trials. It is a plain program, to run under qemu and TSan too.
 * CHECKFAST_NO_FLOAT16 is for Bochs 2.7, which rounds some values near a tie to the wrong float16.
 */
#include "tests/programs/checkfast.h"

#include "kernels/fast/choice.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <malloc.h>
#define posix_memalign(block, alignment, bytes) !(*(block) = _aligned_malloc(bytes, alignment))
#define free_block _aligned_free
#else
#define free_block free
#endif

enum { MOST_THREADS = 3, MOST_KERNELS = 128, MOST_BLOCKS = 512, GUARD_BYTES = 64, FILLER = 0xa5 };

static uint64_t random_state;
static void *blocks[MOST_BLOCKS];
static size_t block_count;
static const nn_fast *kernels[MOST_KERNELS];
static size_t kernel_count, choices[MOST_KERNELS][NN_ISA_COUNT];

/* SplitMix64 */
uint64_t random_bits(void)
{
    uint64_t z = random_state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

void *trial_memory(size_t bytes)
{
    void *block = NULL;
    if (block_count == MOST_BLOCKS || posix_memalign(&block, NN_ALIGNMENT, bytes ? bytes : 1))
        abort();
    return blocks[block_count++] = memset(block, FILLER, bytes);
}

typedef struct {
    void (*task)(void *, size_t);
    void *argument;
    size_t index;
} job;

static void *do_job(void *argument)
{
    const job *j = argument;
    j->task(j->argument, j->index);
    return NULL;
}

static void in_threads(void *context, void (*task)(void *, size_t), void *argument, size_t count)
{
    pthread_t threads[MOST_THREADS];
    job jobs[MOST_THREADS];
    (void)context;
    for (size_t i = 1; i < count; i++) {
        jobs[i] = (job){task, argument, i};
        if (i >= MOST_THREADS || pthread_create(&threads[i], NULL, do_job, &jobs[i]) != 0)
            abort();
    }
    task(argument, 0);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
}

static bool is_untouched(const unsigned char *guard)
{
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (guard[i] != FILLER)
            return false;
    return true;
}

typedef struct {
    nn_tensor out[MOST_TRIAL_OUTPUTS]; /* without data if omitted */
    const nn_fast *fast;
    nn_error error;
} outcome;

/* Only fast kernels are run, unless the plain kernels are asked for. */
static nn_status play(const trial *t, nn_isa isa, size_t threads, nn_arena *arena, outcome *result)
{
    nn_tensor inputs[MOST_TRIAL_INPUTS], *out[MOST_TRIAL_OUTPUTS];
    const nn_tensor *in[MOST_TRIAL_INPUTS];
    for (size_t k = 0; k < t->in_count; k++) {
        inputs[k] = t->in[k];
        inputs[k].data = t->late_inputs >> k & 1 ? NULL : t->in[k].data;
        in[k] = t->in[k].data ? &inputs[k] : NULL;
    }
    *result = (outcome){0};
    size_t outputs = 1;
    for (size_t k = 0; k < MOST_TRIAL_OUTPUTS; k++) {
        result->out[k] = k == 0 ? t->out : t->later_out[k];
        out[k] = k == 0 || t->more_outputs >> k & 1 ? &result->out[k] : NULL;
        outputs = out[k] ? k + 1 : outputs;
    }
    nn_operation operation = {t->op, &t->params, in, out, t->in_count, outputs};
    nn_method method = {&t->profile, t->precision, t->goal, isa, .losses = t->losses};
    nn_step step;
    NN_TRY(nn_prepare(&operation, &method, &step, arena, &result->error));
    result->fast = step.fast;
    if (!step.fast && isa != NN_ISA_PLAIN)
        return NN_OK;

    memcpy(inputs, t->in, sizeof inputs);
    nn_workers workers = {in_threads, NULL, threads};
    size_t scratch_bytes = nn_scratch_bytes(&step, &workers);
    const unsigned char *ends[MOST_TRIAL_OUTPUTS] = {0};
    for (size_t k = 0; k < outputs; k++)
        if (out[k]) {
            out[k]->data = trial_memory(nn_bytes(out[k]) + GUARD_BYTES);
            ends[k] = (unsigned char *)out[k]->data + nn_bytes(out[k]);
        }
    unsigned char *scratch = trial_memory(scratch_bytes + GUARD_BYTES);
    NN_TRY(nn_execute(&operation, &step, &workers, scratch, &result->error));
    for (size_t k = 0; k < outputs; k++)
        NN_CHECK(&result->error, !ends[k] || is_untouched(ends[k]), "it wrote past an output");
    NN_CHECK(&result->error, is_untouched(scratch + scratch_bytes), "it wrote past its scratch");
    return NN_OK;
}

static void print_element(const char *label, const nn_tensor *t, size_t i)
{
    size_t size = nn_types[t->type].size;
    printf("  %s %.17g, bytes", label, nn_real_at(t, i).value);
    for (size_t k = 0; k < size; k++)
        printf(" %02x", ((const unsigned char *)t->data)[i * size + k]);
    printf("\n");
}

static void print_difference(const trial *t, const nn_tensor *plain, const nn_tensor *fast)
{
    size_t size = nn_types[plain->type].size, i = 0;
    while (!memcmp((char *)plain->data + i * size, (char *)fast->data + i * size, size))
        i++;
    for (size_t k = 0; k < t->in_count; k++)
        if (t->in[k].data)
            printf("  input %zu: %s %s\n", k, nn_types[t->in[k].type].name,
                   nn_shape_text(&t->in[k].shape).text);
    if (t->in[0].data && nn_count(&t->in[0]) == nn_count(plain))
        print_element("first input", &t->in[0], i);
    printf("  element %zu of %s %s differs\n", i, nn_types[plain->type].name,
           nn_shape_text(&plain->shape).text);
    print_element("plain", plain, i);
    print_element("fast kernel ", fast, i);
}

/* MOST_TRIAL_OUTPUTS if there is none. */
static size_t first_difference(const nn_tensor *plain, const nn_tensor *fast)
{
    size_t k = 0;
    while (k < MOST_TRIAL_OUTPUTS &&
           (!plain[k].data || (nn_same_shape(&plain[k].shape, &fast[k].shape) &&
                               !memcmp(plain[k].data, fast[k].data, nn_bytes(&plain[k])))))
        k++;
    return k;
}

static bool fast_kernels_agree(const trial *t, const nn_tensor *plain, nn_arena *arena)
{
    for (nn_isa isa = NN_ISA_PORTABLE; isa < NN_ISA_COUNT; isa++) {
        if (!nn_isa_runs_here(isa))
            continue;
        outcome fast;
        size_t threads = (size_t)random_in(1, MOST_THREADS);
        nn_status status = play(t, isa, threads, arena, &fast);
        for (size_t k = 0; k < kernel_count; k++)
            choices[k][isa] += kernels[k] == fast.fast;
        size_t wrong = status == NN_OK && fast.fast ? first_difference(plain, fast.out) : 0;
        if (status == NN_OK && (!fast.fast || wrong == MOST_TRIAL_OUTPUTS))
            continue;
        printf("%s, fast kernel \"%s\", %s, %zu threads, profile %s, goal %d:\n", t->op->name,
               fast.fast ? fast.fast->name : "", nn_isa_name(isa), threads, t->profile.name,
               (int)t->goal);
        if (status == NN_OK)
            print_difference(t, &plain[wrong], &fast.out[wrong]);
        else
            printf("  %s\n", fast.error.message);
        return false;
    }
    return true;
}

static bool maker_passes(const trial_maker *maker, long percent, long seed)
{
    long trials = (maker->trials * percent + 99) / 100, refused = 0, failed = 0;
    for (long n = 0; n < trials && failed < 3; n++) {
        random_state = (uint64_t)seed << 32 | (uint64_t)n;
        nn_arena arena = {0};
        trial t = {.profile = nn_profile_at(0)};
        outcome plain;
        maker->make(&t);
        bool is_left_out = getenv("CHECKFAST_NO_FLOAT16") &&
                           (t.precision == NN_FORMAT_F16 || t.out.type == NN_F16);
        if (play(&t, NN_ISA_PLAIN, 1, &arena, &plain) != NN_OK) {
            refused++;
        } else if (!is_left_out && !fast_kernels_agree(&t, plain.out, &arena)) {
            printf("  in trial %ld of %s, seed %ld\n", n, maker->name, seed);
            failed++;
        }
        nn_arena_free(&arena);
        while (block_count > 0)
            free_block(blocks[--block_count]);
    }
    if (refused * 2 > trials)
        printf("%s: the plain kernel refuses %ld trials of %ld\n", maker->name, refused, trials);
    return failed == 0 && refused * 2 <= trials;
}

static bool every_kernel_was_chosen(void)
{
    bool passes = true;
    for (nn_isa isa = NN_ISA_PORTABLE; isa < NN_ISA_COUNT; isa++) {
        size_t total = 0;
        for (size_t k = 0; k < kernel_count && nn_isa_runs_here(isa); k++) {
            total += choices[k][isa];
            if (choices[k][isa] == 0)
                printf("%s: the fast kernel \"%s\" was never chosen\n", nn_isa_name(isa),
                       kernels[k]->name);
            passes &= choices[k][isa] > 0;
        }
        if (total > 0)
            printf("%s: %zu runs of %zu fast kernels compared\n", nn_isa_name(isa), total,
                   kernel_count);
    }
    return passes;
}

int main(int argc, char **argv)
{
    long percent = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    long seed = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    const char *only = argc > 3 ? argv[3] : NULL;
    const trial_maker *maker_lists[] = {weighted_makers, recurrent_makers, unweighted_makers};
    for (const nn_fast *const *list = nn_fast_kernels; *list; list++)
        for (const nn_fast *fast = *list; fast->plan; fast++) {
            if (kernel_count == MOST_KERNELS)
                abort();
            kernels[kernel_count++] = fast;
        }

    bool passes = true, has_run = false;
    for (size_t k = 0; k < NN_LENGTH(maker_lists); k++)
        for (const trial_maker *maker = maker_lists[k]; maker->make; maker++)
            if (!only || strstr(maker->name, only)) {
                passes &= maker_passes(maker, percent, seed);
                has_run = true;
            }
    passes &= only ? has_run : every_kernel_was_chosen();
    puts(passes ? "checkfast: passed" : "checkfast: FAILED");
    return passes ? 0 : 1;
}
