// One writer gives every record's keys in the same order. As long as a record follows the order of
// an earlier one, each entry takes one comparison and no look-up.
#ifndef TP_EXAMPLE_KEY_ORDER_H
#define TP_EXAMPLE_KEY_ORDER_H

#include "example/example.h"
#include "example/key_table.h"

// What one entry is expected to start with. An order is an array of these.
typedef struct tp_Guess tp_Guess;

// The order that the features of both records start in, or NULL if it is of no use. It lives in
// `storage`, and points into `first`.
const tp_Guess *tp_KeyOrder_learn(tp_Buffer *storage, const tp_KeyTable *keys, tp_Span first,
                                  tp_Span second);

// Notes the first entries of `map` that follow the order, and returns where they end.
const uint8_t *tp_KeyOrder_follow(const tp_Guess *order, tp_Span map, const tp_Findings *findings);

#endif
