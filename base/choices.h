/* Lists of words like "none|relu|relu6", which serve the parser and its error message alike. */
#ifndef NN_BASE_CHOICES_H
#define NN_BASE_CHOICES_H

/* The position of `word` in the list, or -1. */
int nn_choice_position(const char *choices, const char *word);
/* The same, for a list in lower case and a word that a user typed in any. */
int nn_choice_in_any_case(const char *choices, const char *word);

#endif
