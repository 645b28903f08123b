/* Lists of words like "none|relu|relu6", which serve the parser and its error message alike. */
#ifndef NN_BASE_CHOICES_H
#define NN_BASE_CHOICES_H

#include <stddef.h>

/* The word at a position, which is not terminated, or NULL. */
const char *nn_choice_at(const char *choices, int position, size_t *length);
/* The position of `word` in the list, or -1. */
int nn_choice_position(const char *choices, const char *word);
/* The same, for a list in lower case and a word that a user typed in any. */
int nn_choice_in_any_case(const char *choices, const char *word);

#endif
