#include "litert/accelerator.h"

#include "base/error.h"
#include "litert/compiled_abi.h"
#include "litert/delegate.h"
#include "litert/output_watch.h"

static _Thread_local LiteDelegate *last_delegate;
static LiteStatus (*_Atomic claim_nodes)(LiteContext *,
                                         LiteDelegate *);  // a plain delegate's Prepare

LiteDelegate *tp_last_compiled_delegate(void) { return last_delegate; }

static LiteStatus prepare(LiteContext *context, LiteDelegate *delegate) {
  if (claim_nodes(context, delegate) != kLiteOk) return kLiteError;
  return tp_watch_outputs(context, context == tp_Delegate_context(delegate, 0));
}

static RtStatus new_delegate(void *runtime, RtHandle environment, RtHandle accelerator,
                             RtHandle options, RtHandle *wrapper) {
  (void)runtime, (void)environment, (void)accelerator, (void)options;
  LiteDelegate *delegate = last_delegate = tflite_plugin_create_delegate(NULL, NULL, 0, NULL);
  if (!delegate) return kRtNoMemory;
  claim_nodes = delegate->Prepare;
  delegate->Prepare = prepare;
  return tp_litert.LiteRtWrapDelegate(delegate, tflite_plugin_destroy_delegate, wrapper);
}

static RtStatus get_name(RtHandle accelerator, const char **name) {
  (void)accelerator;
  *name = "tflite_parse";
  return kRtOk;
}

static RtStatus get_version(RtHandle accelerator, RtVersion *version) {
  (void)accelerator;
  *version = (RtVersion){TP_VERSION_MAJOR, TP_VERSION_MINOR, TP_VERSION_PATCH};
  return kRtOk;
}

static RtStatus get_hardware(RtHandle accelerator, int *hardware) {
  (void)accelerator;
  *hardware = kRtCpu;
  return kRtOk;
}

bool tp_add_ops_to_environment(void *environment, void *library, tp_Error *error) {
  if (!environment) return tp_fail_spec(error, TP_NO_KEY, "the environment is null");
  if (!tp_bind_litert(library, error)) return false;
  RtHandle accelerator;
  RtStatus status = tp_litert.LiteRtCreateAccelerator(&accelerator);
  if (status == kRtOk) {
    // These fail only for a null accelerator.
    tp_litert.LiteRtSetAcceleratorGetName(accelerator, get_name);
    tp_litert.LiteRtSetAcceleratorGetVersion(accelerator, get_version);
    tp_litert.LiteRtSetAcceleratorGetHardwareSupport(accelerator, get_hardware);
    tp_litert.LiteRtSetDelegateFunction(accelerator, new_delegate);
    status = tp_litert.LiteRtRegisterAccelerator(environment, accelerator, NULL, NULL);
  }
  return status == kRtOk ||
         tp_fail_spec(error, TP_NO_KEY, "LiteRT refused the accelerator, with status %d", status);
}
