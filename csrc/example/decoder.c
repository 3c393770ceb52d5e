#include "example/decoder.h"

#include "example/values.h"
#include "example/walk.h"

#define MAX_ONE_PASS_BYTES 4096

typedef struct {
  tp_Span record;
  unsigned flags;
  tp_Contents *contents;
  const tp_Varints *varints;
  const uint8_t *unknown;  // a field that was skipped, or NULL
  tp_Damage damage;        // if decoding fails without any, memory has run out
} Decoder;

// Keeps what a finished walk has found, and returns whether all is sound.
static bool end_walk(Decoder *decoder, const tp_Walk *walk) {
  if (walk->unknown) decoder->unknown = walk->unknown;
  if (walk->damage.fault) decoder->damage = walk->damage;
  return !walk->damage.fault;
}

// Most Features are one value, of the type that their first byte tells.
TP_INLINE tp_Type decode_scalar(tp_Slot slot, void *out) {
  if (tp_decode_scalar(slot, TP_INT64, out)) return TP_INT64;
  if (tp_decode_scalar(slot, TP_FLOAT32, out)) return TP_FLOAT32;
  return tp_decode_scalar(slot, TP_STRING, out) ? TP_STRING : TP_NO_TYPE;
}

// Decodes a canonical list in one pass, if it is small enough to make room for the most that its
// bytes could hold.
static bool decode_canonical(Decoder *decoder, tp_Slot slot, tp_Target target) {
  if (slot.size == 0 || slot.size > MAX_ONE_PASS_BYTES) return false;
  tp_Type type = tp_list_type(slot.data[0]);
  target.room = slot.size + TP_VARINT_OVERRUN;
  target.out = type ? tp_Contents_room(decoder->contents, target.room, tp_value_size(type)) : NULL;
  size_t count = target.out ? tp_decode_list(slot, type, &target) : TP_DECLINED;
  return count != TP_DECLINED &&
         tp_Contents_add_list(decoder->contents, type, count, count * tp_value_size(type));
}

static bool decode_list(Decoder *decoder, tp_Slot slot) {
  tp_Contents *contents = decoder->contents;
  void *room = tp_Contents_room(contents, 1, sizeof(tp_Span));
  if (!room) return false;
  TP_ASSERT(tp_Slot_follows_headers(slot, decoder->record));
  tp_Type type = decode_scalar(slot, room);
  if (type) return tp_Contents_add_list(contents, type, 1, sizeof(tp_Span));

  tp_Target target = {decoder->varints, tp_Wire_over(decoder->record).end, NULL, 0};
  if (!(decoder->flags & TP_DECODE_COUNTS_ONLY) && decode_canonical(decoder, slot, target))
    return true;
  tp_Values values = tp_decode_any(slot, TP_NO_TYPE, &target);
  if (values.fault) {
    decoder->damage = (tp_Damage){values.fault, slot.data};
    return false;
  }
  if (values.has_unknown) decoder->unknown = slot.data;
  size_t size = decoder->flags & TP_DECODE_COUNTS_ONLY ? 0 : tp_Type_size(values.kind);
  if (size) {
    target.room = values.count + TP_VARINT_OVERRUN;
    if (!(target.out = tp_Contents_room(contents, target.room, size))) return false;
    tp_decode_any(slot, values.kind, &target);
  }
  return tp_Contents_add_list(contents, values.kind, values.count, values.count * size);
}

static bool decode_steps(Decoder *decoder, tp_Slot slot) {
  for (tp_SlotReader reader = tp_SlotReader_over(slot); tp_SlotReader_more(&reader);) {
    tp_Walk walk = {.wire = reader.piece};
    for (tp_Field step; tp_Walk_field(&walk, TP_TAG_STEP, TP_TAG_STEP, &step);) {
      if (!decode_list(decoder, step.bytes)) return false;
    }
    if (!end_walk(decoder, &walk)) return false;
    reader.piece = walk.wire;
  }
  return true;
}

static bool decode_map(Decoder *decoder, tp_Span map, bool has_steps) {
  tp_Walk walk = tp_Walk_over(map);
  for (tp_Entry entry; tp_Walk_entry(&walk, &entry);) {
    if (!tp_Contents_add_item(decoder->contents, entry.key, has_steps) ||
        !(has_steps ? decode_steps : decode_list)(decoder, entry.value)) {
      return false;
    }
  }
  return end_walk(decoder, &walk);
}

static bool decode_maps(Decoder *decoder) {
  tp_Walk walk = tp_Walk_over(decoder->record);
  bool has_features = false, has_lists = false;
  for (tp_Field map; tp_Walk_map(&walk, &map);) {
    *(map.tag == TP_TAG_FEATURES ? &has_features : &has_lists) = true;
    if (!decode_map(decoder, map.bytes, map.tag != TP_TAG_FEATURES)) return false;
  }
  if (!end_walk(decoder, &walk)) return false;
  if (!has_features) decoder->damage = tp_check_without_features(decoder->record);
  // With nothing else to show, skipping would pass any message off as an empty Example.
  if (!has_features && !has_lists) decoder->flags |= TP_DECODE_STRICTLY;
  return !decoder->damage.fault;
}

bool tp_decode_record(tp_Span record, int64_t index, unsigned flags, tp_Contents *contents,
                      tp_Error *error) {
  if (!tp_check_record_size(record.size, index, error)) return false;
  contents->items.count = contents->lists.count = contents->words.count = 0;
  Decoder decoder = {
      .record = record, .flags = flags, .contents = contents, .varints = tp_varints()};
  if (!decode_maps(&decoder)) {
    return decoder.damage.fault ? tp_fail_damaged(error, index, record, decoder.damage)
                                : tp_fail_no_memory(error);
  }
  return !(decoder.flags & TP_DECODE_STRICTLY && decoder.unknown) ||
         tp_fail(
             error, TP_BAD_RECORD, index, TP_NO_KEY,
             "the record is not a tf.Example: it has a field that would be lost (byte %td of %zu)",
             decoder.unknown - record.data, record.size);
}
