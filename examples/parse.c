// Parses two records with the device library, and prints their features:
//   cmake -S csrc -B build && cmake --build build
//   cc examples/parse.c -Icsrc/include build/libtflite_parse.a -pthread -lm -o parse && ./parse
#include <inttypes.h>
#include <stdio.h>
#include <tflite_parse.h>

#define SPAN(text) {(const uint8_t *)text, sizeof(text) - 1}

static const tp_Span kRecords[] = {
    // {"age": 41, "tags": ["a", "bc"]}
    SPAN("\n!\n\f\n\3age\22\5\32\3\n\1)\n\21\n\4tags\22\t\n\7\n\1a\n\2bc"),
    SPAN(""),  // {}
};

static void print_results(const tp_Plan *plan, const tp_Output *outputs) {
  const int64_t *ages = outputs[tp_Plan_first_output(plan, 0)].data;
  const tp_Output *ragged = &outputs[tp_Plan_first_output(plan, 1)];
  const tp_Span *tags = ragged[0].data;
  const int32_t *splits = ragged[1].data;
  for (int record = 0; record < 2; record++) {
    printf("age %" PRId64 ", tags", ages[record]);
    for (int i = splits[record]; i < splits[record + 1]; i++) {
      printf(" %.*s", (int)tags[i].size, (const char *)tags[i].data);
    }
    printf("\n");
  }
}

int main(void) {
  const int64_t unknown_age = -1;
  const tp_Feature features[] = {
      {.key = SPAN("age"),
       .type = TP_INT64,
       .layout = TP_DENSE,
       .default_count = 1,
       .defaults = &unknown_age},
      {.key = SPAN("tags"), .type = TP_STRING, .layout = TP_RAGGED, .splits_type = TP_INT32},
  };
  tp_Error error = {.status = TP_NO_MEMORY, .record = -1, .detail = "out of memory"};
  tp_Plan *plan = tp_Plan_new(TP_EXAMPLE, features, 2, &error);
  tp_Parser *parser = plan ? tp_Parser_new(plan) : NULL;
  bool ok = parser && tp_Parser_parse(parser, &(tp_Batch){.records = kRecords, .count = 2}, &error);
  if (ok) {
    print_results(plan, tp_Parser_outputs(parser));
  } else {
    char text[512];
    tp_Error_format(&error, NULL, text, sizeof text);
    fprintf(stderr, "%s\n", text);
  }
  tp_Parser_free(parser);
  tp_Plan_free(plan);
  return !ok;
}
