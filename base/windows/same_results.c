/* Functions of the C library for which MinGW's results are not glibc's. These take their place, so
 * that a dump or a report is the same on both systems. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* MinGW's takes the number just below a half up to 1. */
static double nearest(double x)
{
    if (!(fabs(x) < 0x1p52))
        return x;
    double whole = (double)(int64_t)fabs(x);
    return copysign(whole + (fabs(x) - whole >= 0.5), x);
}

double round(double x)
{
    return nearest(x);
}

float roundf(float x)
{
    return (float)nearest(x);
}

long long llround(double x)
{
    return (long long)nearest(x);
}

/* C leaves open which of 0 and -0 these give. On x86-64 glibc gives the second. */
double fmax(double x, double y)
{
    return x > y || y != y ? x : y;
}

double fmin(double x, double y)
{
    return x < y || y != y ? x : y;
}

float fmaxf(float x, float y)
{
    return x > y || y != y ? x : y;
}

float fminf(float x, float y)
{
    return x < y || y != y ? x : y;
}

typedef int (*comparison)(const void *, const void *);

static void merge_sort(char *items, size_t count, size_t size, comparison compare, char *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    char *right = items + half * size, *end = items + count * size;
    merge_sort(items, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);
    memcpy(spare, items, half * size);
    for (char *left = spare, *to = items; to < right; to += size) {
        char **from = right < end && compare(left, right) > 0 ? &right : &left;
        memcpy(to, *from, size);
        *from += size;
    }
}

static int compare_by(void *compare, const void *a, const void *b)
{
    return (*(comparison *)compare)(a, b);
}

/* As glibc's, it keeps equal items in their order unless memory is short. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void qsort(void *items, size_t count, size_t size, comparison compare)
{
    char *spare = malloc(count / 2 * size + 1);
    if (spare)
        merge_sort(items, count, size, compare, spare);
    else
        qsort_s(items, count, size, compare_by, &compare);
    free(spare);
}
