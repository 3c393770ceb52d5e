// TensorFlow's stable hashes, which trained models depend on bit for bit.
#ifndef TP_OPS_FINGERPRINT_H
#define TP_OPS_FINGERPRINT_H

#include "base/base.h"

// FarmHash's Fingerprint64.
uint64_t tp_fingerprint(tp_Span text);
void tp_fingerprint_all(const tp_Span *texts, size_t count, uint64_t *hashes);

// Adds one fingerprint to a running one, as FingerprintCat64 does.
uint64_t tp_fingerprint_join(uint64_t first, uint64_t second);
void tp_fingerprint_join_all(uint64_t *running, const uint64_t *others, size_t count);

// StringToHashBucket's hash: MurmurHash64A with TensorFlow's seed.
uint64_t tp_legacy_hash(tp_Span text);

// StringToHashBucketStrong's hash: SipHash-2-4.
uint64_t tp_strong_hash(const uint64_t key[2], tp_Span text);

#endif
